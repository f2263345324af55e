#include "golang/loads.hpp"

#include <elf.h>

#include <algorithm>
#include <array>

#include "unwind/arm64/instruction.hpp"
#include "unwind/x86_64/instruction.hpp"

namespace wick::golang {
namespace {

// rax or x0, in Go's calling convention.
constexpr uint8_t first_argument = 0;

void add_global(Loads& loads, elf::Address address) {
  if (std::ranges::count(loads.globals, address) == 0) loads.globals.push_back(address);
}

Loads x86_64_loads(const unwind::Code& code) {
  using namespace unwind::x86_64;
  Loads loads;
  bool has_argument = true;
  elf::Address passed = 0;
  for (auto one = decode(code, code.address); one; one = decode(code, one->next())) {
    const bool loads_word = one->operation == Operation::Move && one->first.wide &&
                            one->first.kind == Operand::Kind::Register;
    if (loads_word && one->second.kind == Operand::Kind::Global) {
      add_global(loads, one->second.value);
    }
    if (loads_word && has_argument && !loads.first_field && one->second.is_at(first_argument)) {
      loads.first_field = one->second.value;
    }
    const bool calls = one->operation == Operation::Call;
    if (calls && passed != 0 && one->first.is_constant()) {
      loads.calls.push_back({static_cast<elf::Address>(one->first.value), passed});
    }
    if (!one->writes(first_argument) && !calls) continue;
    has_argument = false;
    const bool is_fixed = one->operation == Operation::LoadAddress && one->second.is_constant();
    passed = is_fixed ? one->second.value : 0;
  }
  return loads;
}

unwind::arm64::Instruction decode_with_atomic_loads(uint32_t word, elf::Address address) {
  using namespace unwind::arm64;
  constexpr uint32_t ldar = 0xc8dffc00;
  constexpr uint32_t ldr = 0xf9400000;
  constexpr uint32_t registers = 0x3ff;
  return decode((word & ~registers) == ldar ? ldr | (word & registers) : word, address);
}

Loads arm64_loads(const unwind::Code& code) {
  using namespace unwind::arm64;
  Loads loads;
  bool has_argument = true;
  std::array<elf::Address, general_registers> held{};  // 0: not an address that the code built
  for (elf::Address at = code.address; at < code.range().end; at += instruction_bytes) {
    const Instruction one = decode_with_atomic_loads(word_at(code, at), at);
    const elf::Address base = one.base < held.size() ? held[one.base] : 0;
    if (one.operation == Operation::Load && one.first != no_register) {
      if (base != 0) add_global(loads, base + one.value);
      if (has_argument && !loads.first_field && one.base == first_argument) {
        loads.first_field = one.value;
      }
    }
    const bool calls = one.operation == Operation::Call;
    if (calls && one.is_direct() && held[first_argument] != 0) {
      loads.calls.push_back({one.target(), held[first_argument]});
    }
    if (one.writes(first_argument) || calls) has_argument = false;
    for (size_t number = 0; number < held.size(); ++number) {
      if (one.writes(static_cast<uint8_t>(number)) || calls) held[number] = 0;
    }
    if (one.first >= held.size()) continue;
    if (one.operation == Operation::PageAddress) held[one.first] = one.target();
    if (one.operation == Operation::Add && base != 0) held[one.first] = base + one.value;
  }
  return loads;
}

}  // namespace

Loads loads_of(uint16_t machine, const unwind::Code& code) {
  if (machine == EM_X86_64) return x86_64_loads(code);
  return machine == EM_AARCH64 ? arm64_loads(code) : Loads{};
}

}  // namespace wick::golang
