// Turns arm64 call frame information into rules. Where a compiler described only its calls, the
// prologues and epilogues are corrected from `code`, in at most 4 steps for each of its
// instructions.
#pragma once

#include "elf/eh_frame_records.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind::arm64 {

void add_cfi_rules(const elf::Fde& fde, Range part, const Code& code, RuleMap& rule_map);

}  // namespace wick::unwind::arm64
