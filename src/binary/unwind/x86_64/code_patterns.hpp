// Byte sequences whose meaning is known without any table. The work is linear in the code.
#pragma once

#include "unwind/rule_map.hpp"

namespace wick::unwind::x86_64 {

// How many bytes of no-ops, traps or zeros `bytes` starts with.
size_t padding_length(std::span<const uint8_t> bytes);

// Code that is returned to without having made a call: signal trampolines and the bottom of a
// makecontext stack. The walker looks up the byte before a return address, so that gets the rule
// too.
void add_trampoline_rules(const Code& code, RuleMap& rule_map);

}  // namespace wick::unwind::x86_64
