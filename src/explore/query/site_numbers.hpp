// Gives each function, and each of its lines, one number across any number of profiles. One thread.
// Its size follows its input, which the caller bounds.
#pragma once

#include <tsl/robin_map.h>

#include "base/hash.hpp"
#include "profile/builder.hpp"
#include "profile/names.hpp"
#include "query/functions/index.hpp"

namespace wick::query {

using SiteId = uint32_t;
inline constexpr SiteId no_site = UINT32_MAX;

class SiteNumbers {
 public:
  SiteId number(const Site& site);

  size_t size() const { return sites_.size(); }
  FrameText text(SiteId id) const;
  Site site(SiteId id) const { return Site::of(text(id), Detail::Lines); }

 private:
  friend class FrameSites;

  struct Key {
    StringId name = 0;
    StringId file = 0;
    uint32_t line = 0;

    bool operator==(const Key&) const = default;
  };
  struct Known {
    Key key;
    FrameKind kind = FrameKind::Native;
    bool is_unnamed = false;
  };

  SiteId number(const Known& site);
  StringId alias(FunctionId function);

  ProfileBuilder strings_;
  std::vector<Known> sites_;
  std::vector<SiteId> functions_;  // by name
  std::vector<StringId> aliases_;  // by function
  tsl::robin_map<Key, SiteId, BytesHash> lines_;
};

// The sites of one table's frames. Hashing names costs more than going through stacks does, so each
// is looked up only when it is needed.
class FrameSites {
 public:
  // A site is named by its function's alias. `functions` is by frame, and may go on for markers.
  FrameSites(const Names& names, std::span<const FunctionId> functions, SiteNumbers& numbers);

  SiteId of(FrameId frame, Detail detail) {
    const SiteId known = sites_[static_cast<size_t>(detail)][frame];
    return known != no_site ? known : look_up(frame, detail);
  }

  // By frame.
  std::span<const SiteId> all(Detail detail);

 private:
  SiteId look_up(FrameId id, Detail detail);

  const Names& names_;
  std::span<const FunctionId> functions_;
  SiteNumbers& numbers_;
  Importer<Names> importer_;
  std::array<std::vector<SiteId>, 2> sites_;  // by detail and frame
};

}  // namespace wick::query
