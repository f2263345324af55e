// What to sample, and how often.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "process/cgroups.hpp"
#include "profile/period.hpp"
#include "profile/types.hpp"

namespace wick::sampler {

// With neither processes nor a cgroup, the scope is Wick's PID namespace and those below it.
struct Options {
  std::vector<uint32_t> pids;        // with their descendants
  std::vector<std::string> command;  // what the only one of them is about to execute, if known
  std::string command_path;          // of its program
  std::optional<process::Cgroup> cgroup;
  TypeSet types = {ProfileType::Cpu};
  bool is_recording = false;  // for one profile, so Wick may spend more to miss less
  bool sample_labels = true;  // threads' names, spans and Go's labels
  uint32_t rate = 19;
  uint64_t memory_limit = 256 << 20;  // all of Wick's; the ring and the tables get an eighth each
  std::string btf_path;               // empty: the kernel's own
  bool allow_unsafe_kernel = false;
  std::string state_dir;  // for what the next agent should know; may be empty

  bool has_scope() const { return !pids.empty() || cgroup; }

  const char* kernel_types() const {
    return btf_path.empty() ? "/sys/kernel/btf/vmlinux" : btf_path.c_str();
  }

  int64_t period_ns() const { return drifting_period_ns(rate); }

  bool operator==(const Options&) const = default;
};

}  // namespace wick::sampler
