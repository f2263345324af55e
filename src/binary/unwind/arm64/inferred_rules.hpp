// Rules for code that no table describes, found by following the stack along its control flow.
// On arm64 that includes every PLT and the vDSO. It needs 16 bytes of memory for each byte of
// code, and 72 for each step of the longest function.
#pragma once

#include <cstdint>

#include "unwind/arm64/flow.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind::arm64 {

// Takes one from `steps` for each instruction that it follows, and stops when none is left.
Flow infer(const UndescribedCode& input, uint64_t& steps);

void add_inferred_rules(const UndescribedCode& input, uint64_t& steps, RuleMap& rule_map);

}  // namespace wick::unwind::arm64
