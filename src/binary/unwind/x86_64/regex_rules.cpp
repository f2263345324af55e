#include "unwind/x86_64/regex_rules.hpp"

#include <array>

#include "unwind/x86_64/instruction.hpp"

namespace wick::unwind::x86_64 {
namespace {

// It pushes rbx, r15, r14 and r13, an order that no compiler uses.
constexpr std::array<uint8_t, 7> regex_prologue = {0x53, 0x41, 0x57, 0x41, 0x56, 0x41, 0x55};

elf::Address find_bytes(const Code& code, std::span<const uint8_t> bytes) {
  return code.address + (std::ranges::search(code.bytes, bytes).begin() - code.bytes.begin());
}

void add_pattern_rules(const Code& code, RuleMap& rule_map) {
  wick_rule rule = called_frame(rsp, 8);
  auto one = decode(code, code.address);
  for (; one && (one->operation == Operation::Push || one->operation == Operation::Move);
       one = decode(code, one->next())) {
    if (one->operation != Operation::Push) continue;
    rule.cfa_offset += 8;
    if (one->first.is(rbx)) rule.aux_offset = static_cast<int16_t>(-rule.cfa_offset);
    if (one->first.is(rbp)) rule.fp_offset = static_cast<int16_t>(-rule.cfa_offset);
  }
  if (!one || one->operation != Operation::Add || !one->first.is(rsp) || one->second.value > 0 ||
      one->second.value < -(1 << 20)) {
    return;
  }
  rule.cfa_offset -= static_cast<int32_t>(one->second.value);
  // The same instruction, as an addition.
  const auto lowering = code.from(one->address).first(one->length);
  std::vector<uint8_t> raising(lowering.begin(), lowering.end());
  raising[2] = 0xc4;
  constexpr std::array<uint8_t, 1> ret = {0xc3};
  for (Range rest = {one->next(), code.range().end}; !rest.empty();) {
    const elf::Address epilogue = find_bytes(code.within(rest), raising) + raising.size();
    rule_map.set(rest.within({0, epilogue}), rule);
    if (!rest.contains(epilogue)) break;
    rest.begin = find_bytes(code.within({epilogue, rest.end}), ret) + 1;
  }
}

}  // namespace

void add_regex_rules(const Code& code, RuleMap& rule_map) {
  const elf::Address end = code.range().end;
  for (elf::Address start = find_bytes(code, regex_prologue); start < end;) {
    const elf::Address next = find_bytes(code.within({start + 1, end}), regex_prologue);
    add_pattern_rules(code.within({start, next}), rule_map);
    start = next;
  }
}

}  // namespace wick::unwind::x86_64
