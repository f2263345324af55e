// The few of the kernel's types that a BPF object reads. libbpf searches all 150,000 once for each
// of them, which would be a quarter of the time to the first sample.
#pragma once

#include "base/fd.hpp"
#include "base/result.hpp"

struct btf;

namespace wick::sampler {

// A file of BTF with each type in `path` that `wanted` names, and all that those hold by value.
[[nodiscard]] Result<Fd> select_kernel_types(const char* path, const btf& wanted);

// In bytes, by the BTF in `path`.
[[nodiscard]] Result<uint32_t> kernel_field_offset(const char* path, const char* structure,
                                                   std::string_view field);

}  // namespace wick::sampler
