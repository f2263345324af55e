// The DWARF numbers of arm64's registers, and how a frame's layout becomes a rule.
#pragma once

#include <cstdint>

#include "wick/unwind_rule.h"

namespace wick::unwind::arm64 {

constexpr uint8_t x2 = 2;
constexpr uint8_t x3 = 3;
constexpr uint8_t x16 = 16;
constexpr uint8_t x28 = 28;
constexpr uint8_t fp = 29;
constexpr uint8_t lr = 30;
constexpr uint8_t sp = 31;
constexpr uint8_t general_registers = 32;
constexpr uint8_t no_register = 32;  // the zero register too

// Slots count from the CFA, so they are negative. 0 is no slot.
struct Frame {
  uint8_t base = sp;
  int64_t cfa_offset = 0;
  int64_t ra_slot = 0;
  uint8_t ra_register = lr;  // if there is no slot
  int64_t fp_slot = 0;
  bool fp_lost = false;
};

// WICK_RULE_UNSUPPORTED if the slots are too far from the CFA or from each other.
wick_rule rule_for(const Frame& frame);

}  // namespace wick::unwind::arm64
