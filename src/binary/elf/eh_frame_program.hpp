// Runs a function's call frame instructions, following only the registers that a walker needs.
// The work is linear in the size of the record. Limit: 64 remembered states.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "elf/eh_frame_records.hpp"

namespace wick::elf {

// Where the caller's value of a register is.
struct SavedRegister {
  enum class Kind : uint8_t {
    Unchanged,
    Undefined,
    AtOffset,      // in memory at cfa + value
    IsOffset,      // equal to cfa + value
    InRegister,    // in the register numbered `value`
    AtExpression,  // in memory where `expression` says
    IsExpression,
  };

  Kind kind = Kind::Unchanged;
  int64_t value = 0;
  std::span<const uint8_t> expression;
};

struct FrameState {
  uint64_t cfa_register = UINT64_MAX;
  int64_t cfa_offset = 0;
  std::span<const uint8_t> cfa_expression;  // replaces the two above unless empty
  SavedRegister ra, sp, fp, aux;
};

// DWARF numbers.
struct FollowedRegisters {
  uint64_t sp, fp, aux;
};

using FrameRowVisitor = std::function<void(Address begin, Address end, const FrameState&)>;

// Visits the rows of `fde` in order, and stops at the first instruction that makes no sense.
void run_frame_program(const Fde& fde, FollowedRegisters followed, const FrameRowVisitor& visit);

}  // namespace wick::elf
