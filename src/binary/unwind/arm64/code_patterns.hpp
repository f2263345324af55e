// Instructions whose meaning is known without any table. The work is linear in the code.
#pragma once

#include "unwind/rule_map.hpp"

namespace wick::unwind::arm64 {

// A no-op or zeros.
constexpr bool is_padding(uint32_t word) {
  return word == 0xd503201f || word == 0;
}

size_t padding_length(std::span<const uint8_t> bytes);

// Code that is returned to without having made a call: signal trampolines and the bottom of a
// makecontext stack. The walker looks up the byte before a return address, so that gets the rule
// too. No instruction starts there.
void add_trampoline_rules(const Code& code, RuleMap& rule_map);

}  // namespace wick::unwind::arm64
