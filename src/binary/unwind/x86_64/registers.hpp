// The DWARF numbers of x86-64's registers, and the rule that most of its frames have.
#pragma once

#include <cstdint>

#include "wick/unwind_rule.h"

namespace wick::unwind::x86_64 {

constexpr uint8_t rdx = 1;
constexpr uint8_t rbx = 3;
constexpr uint8_t rbp = 6;
constexpr uint8_t rsp = 7;
constexpr uint8_t r11 = 11;
constexpr uint8_t general_registers = 16;
constexpr uint8_t no_register = 0xff;

// The CFA is `base` + `offset`, with the return address where `call` left it.
constexpr wick_rule called_frame(uint8_t base, int32_t offset) {
  return {.cfa_offset = offset, .ra_offset = -8, .kind = WICK_RULE_REGISTER, .cfa_register = base};
}

}  // namespace wick::unwind::x86_64
