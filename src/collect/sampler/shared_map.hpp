// The memory of a BPF array, mapped into this process.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "base/result.hpp"

namespace wick::sampler {

template <typename T>
struct Unmap {
  void operator()(T* memory) const { munmap(memory, sizeof(T)); }
};

template <typename T>
using SharedMap = std::unique_ptr<T, Unmap<T>>;

template <typename T>
[[nodiscard]] Result<SharedMap<T>> share_map(int map) {
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);
  if (memory == MAP_FAILED) return fail_errno("cannot map a BPF array");
  return SharedMap<T>(static_cast<T*>(memory));
}

}  // namespace wick::sampler
