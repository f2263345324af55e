#include "heap/entries.hpp"

#include <elf.h>

#include <array>

#include "unwind/x86_64/instruction.hpp"

namespace wick::heap {

elf::Address cheapest_entry(const elf::ElfFile& file, elf::Address function, int arguments) {
  using unwind::x86_64::Operand;
  using enum unwind::x86_64::Operation;
  constexpr uint64_t reach = 64;
  // By DWARF's numbers: rax, rcx and r8 to r11, and then rdi, rsi and rdx.
  uint32_t may_change = 0x0f05;
  constexpr std::array<int, 3> argument_registers = {5, 4, 1};
  for (const int unused : std::span(argument_registers).subspan(arguments)) {
    may_change |= 1U << unused;
  }

  const auto offset = file.offset_of(function);
  const auto bytes =
      offset ? file.read(static_cast<uint64_t>(*offset), reach, reach) : std::nullopt;
  if (!bytes || file.machine() != EM_X86_64) return function;
  const unwind::Code code{function, *bytes};
  for (auto step = unwind::x86_64::decode(code, function); step;
       step = unwind::x86_64::decode(code, step->next())) {
    const auto operation = step->operation;
    const bool has_register = step->first.kind == Operand::Kind::Register;
    if (operation == Push && has_register) return step->address;
    if ((operation == Branch || operation == Jump) && step->first.is_constant()) {
      return step->address;
    }
    // A store might give a freed block to another thread before the probe has seen it go.
    const bool only_computes = operation == Nop || operation == Compare || has_register;
    if (!only_computes || operation >= Leave || (step->written & ~may_change) != 0) break;
  }
  return function;
}

}  // namespace wick::heap
