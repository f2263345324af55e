// What can be told of one process without sampling it: whether its files and its runtime can be
// read. It is never stopped or signalled. One thread. Looks at up to 4,096 files.
#pragma once

#include <cstdint>
#include <vector>

#include "base/finding.hpp"

namespace wick::doctor {

std::vector<Finding> examine_process(uint32_t pid);

}  // namespace wick::doctor
