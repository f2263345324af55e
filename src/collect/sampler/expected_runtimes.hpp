// Guesses from names which runtimes the first samples will meet, so that their walkers are loaded
// from the start. A wrong guess costs only time, since files are still recognised by their content.
// Looks at the mappings of 256 processes, or at the executables of 4,096.
#pragma once

#include "sampler/options.hpp"

namespace wick::sampler {

// One bit for each wick_runtime_kind.
uint64_t expected_runtimes(const Options& options);

}  // namespace wick::sampler
