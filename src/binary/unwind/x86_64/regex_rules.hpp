// The code that PCRE2's JIT generates. It jumps through its own stack, which hides most of it from
// inference, but each pattern keeps one frame from its prologue to its epilogue.
#pragma once

#include "unwind/rule_map.hpp"

namespace wick::unwind::x86_64 {

void add_regex_rules(const Code& code, RuleMap& rule_map);

}  // namespace wick::unwind::x86_64
