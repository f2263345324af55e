// Finds the Go runtime's own description of a file (runtime.moduledata), which survives stripping
// and every kind of linking. A file with no mark of Go costs at most three small reads; one with a
// mark is searched for at most 64 MiB of data and 64 MiB of relocations.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "elf/elf_file.hpp"

namespace wick::elf {

// Named after the first release of each layout of the function table.
enum class GoFormat : uint32_t { Go116 = 0xfffffffa, Go118 = 0xfffffff0, Go120 = 0xfffffff1 };

struct GoModule {
  // A position in the file and a size in bytes.
  struct Table {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  GoFormat format = GoFormat::Go120;
  uint8_t instruction_alignment = 1;
  uint64_t function_count = 0;
  Address text = 0;
  Table names, unit_files, files, pc_values, functions;
  // One of these is go:func.*, the base of the inline trees. Its field moves between releases.
  std::array<Address, 12> function_data_candidates{};
};

std::optional<GoModule> find_go_module(const ElfFile& file);

}  // namespace wick::elf
