#include "unwind/arm64/code_patterns.hpp"

#include "unwind/arm64/instruction.hpp"

namespace wick::unwind::arm64 {
namespace {

constexpr uint32_t choose_sigreturn = 0xd2801168;  // mov x8, #139
constexpr uint32_t system_call = 0xd4000001;
constexpr uint32_t take_next_context = 0xaa1303e0;  // mov x0, x19

// glibc's __startcontext is a function of its own: mov x0, x19; cbnz x0, setcontext; b exit. Any
// other would not know x19 at its start.
bool ends_context(const Code& code, elf::Address address) {
  const Instruction before = decode(code, address - instruction_bytes);
  const Instruction leave = decode(code, address + 2 * instruction_bytes);
  return (before.operation == Operation::Nop || !before.falls_through()) &&
         (word_at(code, address + instruction_bytes) & 0xff80001f) == 0xb5800000 &&
         leave.operation == Operation::Jump && leave.is_direct();
}

}  // namespace

size_t padding_length(std::span<const uint8_t> bytes) {
  const Code code{0, bytes};
  size_t at = 0;
  while (at + instruction_bytes <= bytes.size() && is_padding(word_at(code, at))) {
    at += instruction_bytes;
  }
  return at;
}

void add_trampoline_rules(const Code& code, RuleMap& rule_map) {
  const Range range = code.range();
  for (elf::Address address = range.begin + (0 - range.begin) % instruction_bytes;
       address < range.end; address += instruction_bytes) {
    const uint32_t word = word_at(code, address);
    if (word == choose_sigreturn && word_at(code, address + instruction_bytes) == system_call) {
      // A thread inside rt_sigreturn has the address after the system call as its pc.
      const elf::Address end = address + 2 * instruction_bytes;
      rule_map.set({address - 1, end + (is_padding(word_at(code, end)) ? 1 : 0)},
                   {.kind = WICK_RULE_SIGNAL});
    } else if (word == take_next_context && ends_context(code, address)) {
      // It may open with a landing pad for indirect branches, or a no-op in its place.
      const bool has_pad = decode(code, address - instruction_bytes).operation == Operation::Nop;
      const elf::Address start = address - (has_pad ? instruction_bytes : 0);
      const wick_rule rule = rule_map.rule_at(address);
      const bool has_frame = rule.kind == WICK_RULE_REGISTER && rule.cfa_offset != 0;
      if (has_frame || rule.kind == WICK_RULE_UNKNOWN) continue;
      rule_map.set({start - 1, address + 3 * instruction_bytes}, {.kind = WICK_RULE_ROOT});
    }
  }
}

}  // namespace wick::unwind::arm64
