// Rules for Go code, from the stack deltas in its function table. The few functions that set the
// stack pointer are also decoded, to find the instructions that run on another stack.
// A call reads at most 8 MiB and decodes at most 256 KiB, 64 KiB for one function.
#pragma once

#include "elf/go_table.hpp"
#include "unwind/canvas.hpp"

namespace wick::unwind::x86_64 {

void paint_go(const elf::ElfFile& file, const elf::GoTable& table, Canvas& canvas);

}  // namespace wick::unwind::x86_64
