// Says why stacks are cut or frames have no name, and what would mend that. One thread. Holds a
// count for each mark and for each file without names or lines.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/spelling/compiled.hpp"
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

  // A program that has symbols and no debug information.
  struct Lineless {
    uint64_t samples = 0;
    formats::spelling::Compiled language = formats::spelling::Compiled::Unknown;
  };

  void note_lines(const Profile& profile, const Sample& sample, uint64_t count);
  std::vector<Finding> about_inlining() const;

  status::Quality quality_;
  uint64_t without_heap_frames_ = 0;
  std::map<WalkStatus, uint64_t> marks_;
  std::map<std::string, Unnamed> nameless_;   // by file or placeholder
  std::map<std::string, Lineless> lineless_;  // by file
};

}  // namespace wick::doctor
