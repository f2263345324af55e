// Turns an untrusted ELF file into unwind rules, one chunk at a time. One thread.
// A damaged part of the file costs only that part its rules. Each source of rules states its own
// budget; a chunk draws on it once for each of at most 4 executable segments.
#pragma once

#include <cstdint>

#include "elf/eh_frame.hpp"
#include "elf/elf_file.hpp"
#include "unwind/chunk.hpp"

namespace wick::unwind {

class Canvas;

class TableBuilder {
 public:
  // Borrows `file`, and reads nothing yet.
  explicit TableBuilder(const elf::ElfFile& file);

  // `chunk_index` is a file offset >> WICK_CHUNK_BITS.
  Chunk build(uint32_t chunk_index);

  bool is_go();

 private:
  void paint_view(Canvas& canvas);

  const elf::ElfFile* file_;
  elf::EhFrame eh_frame_;
  elf::EhFrame debug_frame_;
};

}  // namespace wick::unwind
