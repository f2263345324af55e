// Reads the kernel's own memory through a BPF program, to check the kernel before sampling it.
#pragma once

#include <cstdint>
#include <vector>

#include "base/result.hpp"

namespace wick::sampler {

// Whether the kernel loads BPF programs, but lets none of them read its memory.
bool is_locked_down();

// Slow: two bytes a system call.
[[nodiscard]] Result<std::vector<uint8_t>> read_kernel_memory(uint64_t start, uint64_t end);

}  // namespace wick::sampler
