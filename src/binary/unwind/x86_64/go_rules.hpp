// Rules for Go code, from the stack deltas in its function table. The few functions that set the
// stack pointer are also decoded, to find the instructions that run on another stack.
// A call reads at most 8 MiB and decodes at most 256 KiB, 64 KiB for one function.
#pragma once

#include "unwind/go_functions.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind::x86_64 {

void add_go_rules(GoFunctions& functions, const GoLayout& function, RuleMap& rule_map);

}  // namespace wick::unwind::x86_64
