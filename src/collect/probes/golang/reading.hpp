// What a reading of a Go process starts from, and what it gives.
#pragma once

#include <compare>
#include <string_view>
#include <vector>

#include "golang/layout.hpp"
#include "golang/sites.hpp"
#include "runtime/memory.hpp"
#include "wick/walk_state.h"

namespace wick::golang {

struct ProcessView {
  const runtime::Memory& memory;
  uint64_t bias;  // what the loader added to the executable's addresses
  const Layout& layout;
  CallSites& sites;
};

// Leaves for what has no stack.
inline constexpr std::string_view running_mark = "[running]";
inline constexpr std::string_view changed_mark = "[changed while read]";
inline constexpr std::string_view unread_mark = "[stack not read]";
inline constexpr std::string_view smaller_mark = "[smaller stacks]";

// Addresses are the executable's own.
struct GoStack {
  // From the leaf, one for each physical frame, and inside the call. 0 is code in another file.
  std::vector<elf::Address> frames;
  wick_walk_status status = WICK_WALK_ROOT;
  elf::Address creator = 0;  // inside the `go` statement, if that is known
  std::string_view mark;

  auto operator<=>(const GoStack&) const = default;
};

struct Sample {
  GoStack stack;
  int64_t value = 0;
  int64_t weight = 0;  // of each of the samples that make it up
};

using Samples = std::vector<Sample>;

}  // namespace wick::golang
