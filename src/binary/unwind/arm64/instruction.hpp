// One decoded instruction, reduced to what matters to the stack and to control flow. That is a
// dozen fixed encodings; Debian's Capstone is 6 MB and predates pointer authentication.
#pragma once

#include <cstdint>

#include "unwind/arm64/registers.hpp"
#include "unwind/code.hpp"

namespace wick::unwind::arm64 {

constexpr uint64_t instruction_bytes = 4;

enum class Operation : uint8_t {
  Other,
  Nop,
  SignLink,     // paciasp or pacibsp
  PageAddress,  // adrp: first = value
  Add,          // first = base + value; a move between registers too
  AddRegister,  // first = base + value * second
  SetConstant,  // first = value
  InsertBits,   // movk: first |= value, where it has zeros as compilers use it
  CompareSp,    // with `second`
  Load,         // first and second from base + value, then base += step
  Store,        // likewise. Only whole general registers are named
  Syscall,
  Call,    // to `value`, or to the address in `base`
  Branch,  // to `value`
  Jump,    // as Call
  Return,  // to the address in `base`
  Trap,
};

struct Instruction {
  int64_t value = 0;
  int32_t step = 0;
  uint32_t written = 0;  // a bit for each register
  Operation operation = Operation::Other;
  uint8_t first = no_register;
  uint8_t second = no_register;
  uint8_t base = no_register;

  bool writes(uint8_t number) const {
    return number < general_registers && (written >> number & 1) != 0;
  }
  bool is_direct() const { return base == no_register; }
  elf::Address target() const { return static_cast<elf::Address>(value); }
  bool falls_through() const { return operation < Operation::Jump; }
};

// 0, which is a trap, outside the code.
uint32_t word_at(const Code& code, elf::Address address);

// No processor has an instruction in that part of the encoding space, where one random word in six
// is.
bool is_unallocated(uint32_t word);

Instruction decode(uint32_t word, elf::Address address);

inline Instruction decode(const Code& code, elf::Address address) {
  return decode(word_at(code, address), address);
}

}  // namespace wick::unwind::arm64
