// Reads a Method's name, source file and line. Names have at most 1 KiB, line tables 256 KiB.
#pragma once

#include "runtime/hotspot/vm.hpp"
#include "runtime/name_pool.hpp"

namespace wick::runtime::hotspot {

struct MethodFrame {
  SourceFrame frame;
  uint64_t guard = 0;  // see wick_hotspot_method_guard
};

// `bci` may be WICK_HOTSPOT_NO_BCI. Nothing unless what is at `method` looks like one.
std::optional<MethodFrame> read_method(const Memory& memory, const Vm& vm, uint64_t method,
                                       uint32_t bci);

// Empty if it cannot be read.
std::string symbol_text(const Memory& memory, const Vm& vm, uint64_t symbol);

}  // namespace wick::runtime::hotspot
