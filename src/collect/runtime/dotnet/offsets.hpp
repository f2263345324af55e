// Where one release of .NET keeps what. From 10 it says so itself, in JSON of at most 1 MiB.
#pragma once

#include "elf/exports.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::dotnet {

// They may be anything, since they only steer reads.
struct Offsets {
  uint64_t code_map = 0;      // from the base to a pointer to the map of code ranges
  uint32_t release = 0;       // 10 stands for any later one too
  uint32_t module_image = 0;  // 0 in .NET 8
  uint32_t module_precompiled = 0;
  uint32_t precompiled_functions = 80;  // ReadyToRunInfo. Their count follows.
  uint32_t precompiled_methods = 448;   // its hash table's buckets
  uint32_t precompiled_composite = 40;
  uint32_t header_method = 24;  // RealCodeHeader
  uint32_t heap_start = 32;     // HeapList. Its map of headers follows.
  uint32_t dynamic_name = 32;   // DynamicMethodDesc
  uint32_t type_module = 24;    // MethodTable
};

// Nothing for a file that holds no .NET. The error says why it cannot be read.
std::optional<Result<Offsets>> find_offsets(const elf::ElfFile& file);

}  // namespace wick::runtime::dotnet
