// Rules for code that no table describes, found by following the stack along its control flow.
// A wrong rule is worse than none, so code that cannot be shown consistent is left unknown.
// It needs about 50 bytes of memory for each byte of ordinary code, and at most about 300.
#pragma once

#include <cstdint>

#include "unwind/rule_map.hpp"

namespace wick::unwind::x86_64 {

// Takes one from `steps` for each instruction that it looks at, and stops when none is left.
void add_inferred_rules(const UndescribedCode& input, uint64_t& steps, RuleMap& rule_map);

}  // namespace wick::unwind::x86_64
