#include "unwind/x86_64/go_rules.hpp"

#include <algorithm>

#include "unwind/x86_64/instruction.hpp"

namespace wick::unwind::x86_64 {
namespace {

using elf::Address;

struct GoFrameLayout : GoLayout {
  Address fp_saved_from = UINT64_MAX;

  wick_rule rule_at(Address address, int32_t delta) const {
    wick_rule rule = called_frame(rsp, delta + 8);
    rule.flags = WICK_RULE_AUX_LOST | (role == GoRole::Injected ? WICK_RULE_CALLER_INTERRUPTED : 0);
    if (delta > 0 && address >= fp_saved_from) rule.fp_offset = -16;
    return rule;
  }

  bool switches_stack(const Instruction& instruction) const {
    return instruction.first.is(rsp) && instruction.writes(rsp) &&
           delta_at(instruction.address) == delta_at(instruction.next());
  }
};

// `around` starts one byte before the frame first grows. Go 1.21 and later push rbp; earlier
// releases make the frame and then store it.
Address find_fp_save(const DeltaRun& grown, std::span<const uint8_t> around) {
  constexpr uint8_t push_rbp = 0x55;
  ByteReader bytes(around);
  if (bytes.read<uint8_t>() == push_rbp && grown.delta == 8) return grown.range.begin;
  const auto opcode = bytes.read<uint32_t>();
  const bool stored = (opcode == 0x246c8948 && bytes.read<int8_t>() == grown.delta - 8) ||
                      (opcode == 0x24ac8948 && bytes.read<int32_t>() == grown.delta - 8) ||
                      (opcode == 0x242c8948 && grown.delta == 8);
  return stored && bytes.ok() ? grown.range.begin + bytes.position() - 1 : UINT64_MAX;
}

bool restores_fp(const GoFrameLayout& layout, const Instruction& instruction) {
  if (!instruction.writes(rbp)) return false;
  return instruction.operation == Operation::Pop || instruction.operation == Operation::Leave ||
         (instruction.operation == Operation::Move && instruction.second.is_at(rsp) &&
          instruction.second.value == layout.delta_at(instruction.address) - 8);
}

bool keeps_frame_pointer(const GoFrameLayout& layout, std::span<const Instruction> body) {
  bool set = false;
  for (const Instruction& one : body) {
    if (!one.writes(rbp) || restores_fp(layout, one)) continue;
    const bool from_sp = (one.operation == Operation::Move && one.second.is(rsp)) ||
                         (one.operation == Operation::LoadAddress && one.second.is_at(rsp));
    if (!from_sp || one.address < layout.fp_saved_from ||
        one.second.value != layout.delta_at(one.address) - 8) {
      return false;
    }
    set = true;
  }
  return set;
}

// For a function that realigns or borrows a stack, and finds its way back by itself.
void add_frame_pointer_rules(const GoFrameLayout& layout, std::span<const Instruction> body,
                             RuleMap& rule_map) {
  wick_rule rule{.kind = WICK_RULE_UNSUPPORTED};
  if (keeps_frame_pointer(layout, body)) {
    rule = called_frame(rbp, 16);
    rule.fp_offset = -16;
    rule.flags = layout.rule_at(0, 0).flags;
  }
  bool switched = false;
  bool leaving = false;
  for (const Instruction& one : body) {
    if (switched && !leaving) rule_map.set({one.address, one.next()}, rule);
    switched = switched || layout.switches_stack(one);
    leaving = one.falls_through() && (leaving || restores_fp(layout, one));
  }
}

// Follows the straight-line stack switches of the runtime's own functions.
class StackSwitch {
 public:
  explicit StackSwitch(const GoFrameLayout& layout) : layout_(layout) {}

  // The rule for `one`, unless it runs on the stack that the function was called on.
  std::optional<wick_rule> step(const Instruction& one) {
    const auto rule = away_ ? std::optional(rule_away(one.address)) : std::nullopt;
    const bool moves = one.operation == Operation::Move;
    if (layout_.switches_stack(one)) {
      const bool returns = layout_.role == GoRole::SystemStack || layout_.role == GoRole::CgoCall;
      away_ = !(away_ && moves && returns);
      goroutine_slot_ = depth_slot_ = -1;
    } else if (moves && one.first.is_at(rsp) && depth_slot_ < 0) {
      if (one.first.value == goroutine_slot_ - 8) depth_slot_ = one.first.value;
      goroutine_slot_ = one.first.value;
    }
    if (one.writes(rdx)) sp_in_rdx_ = moves && one.second.is(rsp);
    return rule;
  }

 private:
  wick_rule rule_away(Address address) const {
    if (layout_.role == GoRole::MoreStack) {
      wick_rule rule = called_frame(rsp, 0);
      rule.kind = WICK_RULE_GO_MORESTACK;
      rule.flags = WICK_RULE_FP_LOST | WICK_RULE_AUX_LOST;
      return rule;
    }
    return rule_on_other_stack(layout_.role, layout_.rule_at(address, layout_.delta_at(address)),
                               depth_slot_,
                               sp_in_rdx_ ? std::optional<uint8_t>(rdx) : std::nullopt);
  }

  const GoFrameLayout& layout_;
  bool away_ = false;
  // asmcgocall copies rsp to rdx, switches, and stores the goroutine and then its depth.
  bool sp_in_rdx_ = false;
  int64_t goroutine_slot_ = -1;
  int64_t depth_slot_ = -1;
};

GoFrameLayout read_layout(GoFunctions& functions, const GoLayout& function) {
  GoFrameLayout layout{function};
  const auto grown =
      std::ranges::find_if(layout.runs, [](const DeltaRun& run) { return run.delta > 0; });
  if (grown != layout.runs.end()) {
    const Range around{grown->range.begin - 1, grown->range.begin + 8};
    layout.fp_saved_from = find_fp_save(*grown, functions.code_at(around).bytes);
  }
  return layout;
}

void add_stack_switches(GoFunctions& functions, const GoFrameLayout& layout, RuleMap& rule_map) {
  const Range whole = layout.range();
  std::vector<Instruction> body;
  const Code code = functions.code_to_decode(whole);
  for (auto one = decode(code, whole.begin); one; one = decode(code, one->next())) {
    body.push_back(*one);
  }
  rule_map.set({body.empty() ? whole.begin : body.back().next(), whole.end},
               {.kind = WICK_RULE_UNSUPPORTED});
  if (layout.role < GoRole::Abandons) return add_frame_pointer_rules(layout, body, rule_map);
  StackSwitch follower(layout);
  for (const Instruction& one : body) {
    if (const auto rule = follower.step(one)) rule_map.set({one.address, one.next()}, *rule);
  }
}

}  // namespace

void add_go_rules(GoFunctions& functions, const GoLayout& function, RuleMap& rule_map) {
  const GoFrameLayout layout = read_layout(functions, function);
  for (const auto& [range, delta] : layout.runs) {
    const Address saved = std::clamp(layout.fp_saved_from, range.begin, range.end);
    rule_map.set({range.begin, saved}, layout.rule_at(range.begin, delta));
    rule_map.set({saved, range.end}, layout.rule_at(saved, delta));
  }
  if (function.writes_sp) add_stack_switches(functions, layout, rule_map);
}

}  // namespace wick::unwind::x86_64
