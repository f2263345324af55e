// What the table builder needs from each processor. All of them are compiled on every host.
#pragma once

#include "elf/eh_frame_records.hpp"
#include "elf/go_table.hpp"
#include "unwind/canvas.hpp"

namespace wick::unwind {

struct Processor {
  uint64_t code_margin;  // how far the code that it is given should reach beyond the view
  size_t (*padding_length)(std::span<const uint8_t> bytes);
  void (*paint_go)(const elf::ElfFile& file, const elf::GoTable& table, Canvas& canvas);
  void (*paint_cfi)(const elf::Fde& fde, Range part, const Code& code, Canvas& canvas);
  void (*paint_inferred)(const UndescribedCode& input, uint64_t& steps, Canvas& canvas);
  void (*paint_trampolines)(const Code& code, Canvas& canvas);
};

// By e_machine. Null for one that Wick does not know.
const Processor* find_processor(uint16_t machine);

}  // namespace wick::unwind
