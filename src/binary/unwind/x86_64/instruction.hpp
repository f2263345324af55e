// One decoded instruction, reduced to what matters to the stack and to control flow.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/code.hpp"
#include "unwind/x86_64/registers.hpp"

namespace wick::unwind::x86_64 {

enum class Operation : uint8_t {
  Other,
  Nop,
  Push,
  Pop,
  Move,
  LoadAddress,
  Add,  // a subtraction too, with its constant negated
  Xor,
  Compare,
  Leave,
  Syscall,
  Call,
  Branch,
  Jump,
  Return,
  Trap,
};

struct Operand {
  enum class Kind : uint8_t {
    Other,
    Register,  // `base`
    Memory,    // at `base` + `value`
    Indexed,   // memory at two registers + `value`
    Global,    // memory relative to rip
    Constant,  // `value`; a jump's target and a rip-relative `lea` are made absolute
  };

  int64_t value = 0;
  Kind kind = Kind::Other;
  uint8_t base = no_register;
  bool wide = false;  // 64 bits

  bool is(uint8_t number) const { return kind == Kind::Register && wide && base == number; }
  bool is_constant() const { return kind == Kind::Constant; }
  bool is_at(uint8_t number) const { return kind == Kind::Memory && base == number; }
};

struct Instruction {
  elf::Address address = 0;
  Operand first, second;
  uint16_t written = 0;  // a bit for each general register, whole or in part
  uint8_t length = 0;
  Operation operation = Operation::Other;

  elf::Address next() const { return address + length; }
  bool writes(uint8_t number) const {
    return number < general_registers && (written >> number & 1);
  }
  bool falls_through() const { return operation < Operation::Jump; }
};

// Empty for bytes that no user program would run.
std::optional<Instruction> decode(const Code& code, elf::Address address);

}  // namespace wick::unwind::x86_64
