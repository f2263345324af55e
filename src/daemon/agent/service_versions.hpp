// Gives each running service one version: that of its main program. Whatever else runs under its
// name, such as a helper, a start script or a health check, takes that too. The collector's thread.
// Remembers 2,048 services.
#pragma once

#include "agent/processes.hpp"

namespace wick::agent {

// A process with samples in a window, and who it was when they were taken.
struct Member {
  Identity identity;
  std::shared_ptr<const Process> process;
  const StackCounts* counts = nullptr;  // its series
};

class ServiceVersions {
 public:
  // Merges the series that then have the same labels.
  void unify(RawWindow& window, std::span<const Member> members, sampler::SampleTime now);

 private:
  struct Main {
    std::string program;  // its name; empty until there is one
    std::string version;
    uint32_t pid = 0;  // of its oldest process
    uint32_t parent = 0;
    bool is_tool = false;
    sampler::SampleTime started;
    sampler::SampleTime last_alive;
  };

  static void follow(Main& main, std::vector<const Process*> processes, sampler::SampleTime now);
  static bool may_succeed(const Main& main, const Process& process, sampler::SampleTime now);

  Lru<std::string, Main> mains_{2048};
};

}  // namespace wick::agent
