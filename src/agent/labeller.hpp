// Decides the labels of a process. The collector's thread; remembers 1,024 programs.
#pragma once

#include <string>

#include "base/lru.hpp"
#include "sampler/sampler.hpp"
#include "wick/profile.hpp"

namespace wick::agent {

class Labeller {
 public:
  // `fixed` goes on every profile, and wins over whatever is discovered.
  explicit Labeller(Labels fixed);

  Labels label(const sampler::ProcessInfo& process);

  // Amends the labels of a process that has turned out to be an interpreter.
  void add_runtime(Labels& labels, const sampler::HostedProgram& hosted) const;

 private:
  Labels fixed_;
  // For a process seen only while it is loaded or torn down, by its name and cgroup.
  Lru<std::string, Labels> last_seen_{1024};
};

}  // namespace wick::agent
