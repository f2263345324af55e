// Finds what would stop sampling before anything is loaded, and says how to fix it.
#pragma once

#include <string_view>
#include <vector>

#include "base/finding.hpp"
#include "base/result.hpp"
#include "sampler/options.hpp"

namespace wick::sampler {

// The kernel, /proc and this process's capabilities: one finding for each check.
std::vector<Finding> examine_host(const Options& options);

// Fails with the first problem among those.
[[nodiscard]] Result<> check_host(const Options& options);

// For an EPERM or EACCES that came although the capabilities were there.
[[nodiscard]] Failure refused_by_kernel(std::string_view action);

// Whether BPF maps count against RLIMIT_MEMLOCK, as they do before Linux 5.11.
bool counts_maps_as_locked();

// Whether a kernel, given as uname's release and version, can deadlock when a sampling interrupt
// reads user memory.
bool may_freeze_on_user_reads(std::string_view release, std::string_view version);

}  // namespace wick::sampler
