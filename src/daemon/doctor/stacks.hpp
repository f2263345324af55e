// Says why stacks are cut or frames have no name, and what would mend that. One thread. Holds a
// count for each mark and for each file without names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.hpp"
#include "status/report.hpp"

namespace wick::doctor {

class StackReview {
 public:
  // Only of a CPU profile.
  void add(const Profile& profile);

  uint64_t samples() const { return quality_.samples; }

  // Each cause behind 5% or more of the stacks or of the frames; or else that all is well.
  std::vector<Finding> findings() const;

 private:
  struct Unnamed {
    uint64_t frames = 0;
    std::string fix;
  };

  status::Quality quality_;
  std::map<WalkStatus, uint64_t> marks_;
  std::map<std::string, Unnamed> nameless_;  // by file or placeholder
};

}  // namespace wick::doctor
