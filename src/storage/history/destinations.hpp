// Which server and tenant each waiting window was taken for, as `outbox/destinations` keeps it.
// Plain data. A destination is a name without a line break; an empty one is not known.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wick::history {

struct Destinations {
  std::map<uint64_t, std::string> runs;  // by the first sequence that each holds
  std::vector<std::string> accepting;    // those that have accepted a push, the latest last

  static Destinations parse(std::string_view text);
  std::string text() const;

  std::string of(uint64_t sequence) const;
  bool has_accepted(std::string_view name) const;
  // Whether that is news. Of those that no window waits for, the latest 16 are remembered.
  bool note_accepted(const std::string& name);
};

}  // namespace wick::history
