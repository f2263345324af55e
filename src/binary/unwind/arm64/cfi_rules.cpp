#include "unwind/arm64/cfi_rules.hpp"

#include <array>
#include <utility>
#include <vector>

#include "elf/eh_frame_program.hpp"
#include "unwind/arm64/inferred_rules.hpp"

namespace wick::unwind::arm64 {
namespace {

using elf::Address;
using Saved = elf::SavedRegister::Kind;

constexpr uint64_t correction_steps_per_instruction = 4;

struct Row {
  Range range;
  Frame frame;
};

// The first entry of a PLT pushes the return address for the dynamic linker's resolver. glibc
// describes that as a slot above the CFA, which leaves the caller's stack pointer too low.
constexpr int64_t plt_push_bytes = 16;

bool is_resolver_entry(const elf::FrameState& state) {
  return state.cfa_register == sp && state.cfa_offset == 0 && state.ra.kind == Saved::AtOffset &&
         state.ra.value == 8;
}

std::optional<Frame> frame_of(elf::FrameState state, uint64_t return_register, bool is_resolver) {
  if (is_resolver && std::in_range<int32_t>(state.cfa_offset)) {
    state.cfa_offset += plt_push_bytes;
    if (state.ra.kind == Saved::AtOffset) state.ra.value = 8 - plt_push_bytes;
    if (state.fp.kind == Saved::AtOffset) state.fp.kind = Saved::Undefined;
  }
  const bool sp_is_cfa = state.sp.kind == Saved::Unchanged ||
                         (state.sp.kind == Saved::IsOffset && state.sp.value == 0);
  if (!state.cfa_expression.empty() || state.cfa_register >= general_registers || !sp_is_cfa) {
    return std::nullopt;
  }
  Frame frame{.base = static_cast<uint8_t>(state.cfa_register), .cfa_offset = state.cfa_offset};
  if (state.ra.kind == Saved::InRegister) return_register = static_cast<uint64_t>(state.ra.value);
  if (state.ra.kind == Saved::AtOffset && state.ra.value < 0) {
    frame.ra_slot = state.ra.value;
  } else if ((state.ra.kind == Saved::Unchanged || state.ra.kind == Saved::InRegister) &&
             return_register < sp) {
    frame.ra_register = static_cast<uint8_t>(return_register);
  } else {
    return std::nullopt;
  }
  if (state.fp.kind == Saved::AtOffset && state.fp.value < 0) frame.fp_slot = state.fp.value;
  frame.fp_lost = frame.fp_slot == 0 && state.fp.kind != Saved::Unchanged;
  return frame;
}

// Before LLVM 15, and so Rust 1.65, the first row covers the whole prologue and the last one the
// epilogue. A sample there would skip the caller, or read the wrong slot.
bool describes_only_calls(std::span<const Row> rows, const Code& code) {
  for (const auto& [range, frame] : rows) {
    const bool is_empty = frame.base == sp && frame.cfa_offset == 0;
    for (Address address = range.begin; address < range.end; address += instruction_bytes) {
      const Instruction one = decode(code, address);
      if (is_empty ? one.writes(sp) && address + instruction_bytes < range.end
                   : one.operation == Operation::Return) {
        return true;
      }
    }
  }
  return false;
}

// The code is believed over the table only if the two agree at every call.
void correct_rows(std::span<const Row> rows, Range part, const Code& function, RuleMap& rule_map) {
  uint64_t steps = function.bytes.size() / instruction_bytes * correction_steps_per_instruction;
  const std::array entry{function.address};
  const Flow flow = infer({function, entry}, steps);
  std::vector<Address> wrong;
  for (const auto& [range, frame] : rows) {
    for (Address address = range.begin; address < range.end; address += instruction_bytes) {
      const StackState* state = flow.state_at(address);
      if (state == nullptr || state->confirms(frame)) continue;
      if (flow.at(address).operation == Operation::Call || state->is_root()) return;
      if (!state->is_lost()) wrong.push_back(address);
    }
  }
  for (const Address address : wrong) {
    rule_map.set(part.within({address, address + instruction_bytes}), flow.rule_at(address));
  }
}

}  // namespace

void add_cfi_rules(const elf::Fde& fde, Range part, const Code& code, RuleMap& rule_map) {
  const Code function = code.within({fde.start, fde.end});
  bool may_correct = function.bytes.size() == fde.end - fde.start && !fde.cie->signal_frame;
  bool is_resolver = false;
  std::vector<Row> rows;
  const auto add_row = [&](Address begin, Address end, const elf::FrameState& state) {
    if (begin - fde.start <= instruction_bytes && is_resolver_entry(state)) {
      is_resolver = true;
      rule_map.set(part.within({fde.start, begin}), rule_for({.cfa_offset = plt_push_bytes}));
    }
    const auto frame = frame_of(state, fde.cie->return_register, is_resolver);
    wick_rule rule = frame ? rule_for(*frame) : wick_rule{.kind = WICK_RULE_UNSUPPORTED};
    may_correct = may_correct && !is_resolver && rule.kind == WICK_RULE_REGISTER;
    if (may_correct) rows.push_back({{begin, end}, *frame});
    if (frame && fde.cie->signal_frame) rule.flags |= WICK_RULE_CALLER_INTERRUPTED;
    if (state.ra.kind == Saved::Undefined) rule = {.kind = WICK_RULE_ROOT};
    rule_map.set(part.within({begin, end}), rule);
  };
  elf::run_frame_program(fde, {.sp = sp, .fp = fp, .aux = UINT64_MAX}, std::ref(add_row));
  if (may_correct && !rows.empty() && StackState().confirms(rows.front().frame) &&
      rule_map.spend(function.bytes.size()) && describes_only_calls(rows, function)) {
    correct_rows(rows, part, function, rule_map);
  }
}

}  // namespace wick::unwind::arm64
