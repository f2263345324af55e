// Walks and names a stack as the kernel and the agent do between them, in a live process or in a
// snapshot of one.
#pragma once

#include <functional>

#include "runtime/runtime.hpp"

namespace wick::fuzz {

struct World {
  std::function<bool(uint64_t address, std::span<uint8_t> into)> read;
  std::function<std::optional<wick_code>(uint64_t address)> find_code;
};

// A runtime::Memory that was never opened reads from here.
World& world();

// Runs from the leaf. `instance` is null for a native program.
std::vector<uint64_t> walk_and_name(wick_walk start, runtime::Instance* instance,
                                    runtime::NamePool& names);

}  // namespace wick::fuzz
