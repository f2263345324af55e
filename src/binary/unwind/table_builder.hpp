// Turns an untrusted ELF file into unwind rules, one chunk at a time. One thread.
// Rules come from Go's function table, then .eh_frame, then .debug_frame, then the machine code.
// A damaged part of the file costs only that part its rules. Each source states its own budget,
// and a chunk draws on it a few times for each of at most 2 executable segments. Inference looks
// 24 KiB beyond each end of the chunk and takes at most 400,000 steps.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "elf/eh_frame.hpp"
#include "elf/elf_file.hpp"
#include "elf/go_table.hpp"
#include "unwind/chunk.hpp"
#include "unwind/code.hpp"

namespace wick::unwind {

class RuleMap;
struct Processor;

class TableBuilder {
 public:
  // Borrows `file`, and reads nothing yet.
  explicit TableBuilder(const elf::ElfFile& file);

  // `chunk_index` is a file offset >> WICK_CHUNK_BITS.
  Chunk build(uint32_t chunk_index);

  bool is_go();

 private:
  void fill_view(const elf::Segment& segment, RuleMap& rule_map);
  void infer(const elf::Segment& segment, const std::vector<Range>& gaps, RuleMap& rule_map);
  Range extend(Range gap, Range view);

  const elf::ElfFile* file_;
  const Processor* processor_;
  elf::EhFrame eh_frame_;
  elf::EhFrame debug_frame_;
  bool looked_for_go_ = false;
  std::optional<elf::GoTable> go_;
  std::optional<std::vector<Range>> fibre_starts_;
};

// From machine code alone. The chunk starts where `view` does.
Chunk infer_chunk(uint16_t machine, const Code& code, Range view);

}  // namespace wick::unwind
