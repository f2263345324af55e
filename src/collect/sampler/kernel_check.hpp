// Whether the running kernel is new enough, lets Wick read it, and cannot be frozen by sampling.
#pragma once

#include "base/finding.hpp"
#include "sampler/options.hpp"

namespace wick::sampler {

Finding examine_kernel(const Options& options);

}  // namespace wick::sampler
