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

}  // namespace wick::sampler
