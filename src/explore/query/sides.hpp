// Works out which two sets of samples a comparison means, and fetches them. One thread.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "query/groups.hpp"
#include "query/timeline.hpp"

namespace wick::query {

struct SidesRequest {
  // Each is a file, KEY=VALUE or T..T, or else empty.
  std::string base;
  std::string next;
  // Each adds to the request's labels for one side, or replaces them.
  Labels base_labels;
  Labels next_labels;
  bool last_deploy = false;
  bool surrounding = false;     // the base is the request's range without the new side's
  bool may_read_files = false;  // never for a caller of the API
};

struct Side {
  std::string title;  // the file or label that sets it apart, if one does
  Selected selected;
  Presence presence;  // its time is 0 where that is not known
};

struct Sides {
  Side base;
  Side next;
  std::optional<Deploy> deploy;
  // Set if they are two versions. It fetches them again without the time in which each started, and
  // needs the gate still.
  std::function<Result<Sides>()> without_warm_up;
  // The base's and the new side's totals by a label, under other filters if any are given. It needs
  // the gate too.
  std::function<Result<std::array<Groups, 2>>(const std::string& key,
                                              const std::optional<FilterPatterns>&)>
      groups;
};

// A problem with one side has the detail "side": "base" or "new".
[[nodiscard]] Result<Sides> fetch_sides(const Gate& gate, Request request,
                                        const SidesRequest& asked, const ReportOptions& view);

}  // namespace wick::query
