// Turns x86-64 call frame information into rules. Of DWARF expressions it knows the forms that
// compilers, linkers, glibc and OpenSSL write; any other is WICK_RULE_UNSUPPORTED.
#pragma once

#include "elf/eh_frame.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind::x86_64 {

void add_cfi_rules(const elf::Fde& fde, Range part, const Code& code, RuleMap& rule_map);

}  // namespace wick::unwind::x86_64
