// Recognises a function by its callers and callees. Any thread.
#pragma once

#include <map>
#include <set>

#include "query/verdict/alignment.hpp"

namespace wick::query {

// A name that both sides have, as a number. 0 is for the root and for self.
using Landmark = uint32_t;
inline constexpr Landmark no_landmark = UINT32_MAX;

// Where a function's samples come from and go.
struct Neighbours {
  // By the nearest landmark, and the number of frames on the way to it.
  using Shares = std::map<std::pair<Landmark, uint32_t>, double>;

  double samples = 0;
  double share = 0;
  Shares callers;
  Shares callees;
};

// By the function that stands for others. `landmarks` is by function, and so is `is_wanted`: the
// rest get only their samples and share.
std::vector<Neighbours> find_neighbours(const UnalignedSide& side,
                                        std::span<const Landmark> landmarks,
                                        const std::vector<bool>& is_wanted);

// From 0 for nothing in common to 1.
double likeness(const Neighbours::Shares& one, const Neighbours::Shares& other,
                bool counts_self = true);

// Which of these functions calls which, by their positions. -1 is the root.
std::set<std::pair<ptrdiff_t, ptrdiff_t>> calls_among(const UnalignedSide& side,
                                                      std::span<const FunctionId> ids);

}  // namespace wick::query
