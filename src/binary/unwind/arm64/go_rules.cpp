#include "unwind/arm64/go_rules.hpp"

#include <algorithm>

#include "unwind/arm64/flow.hpp"

namespace wick::unwind::arm64 {
namespace {

using elf::Address;

// A signal handler injects a call by pushing the link register, which a leaf still needs.
constexpr int32_t injected_bytes = 16;
constexpr uint32_t pass_ra_to_morestack = 0xaa1e03e3;  // mov x3, x30
constexpr uint8_t prologue_scratch = 20;
constexpr uint64_t assembly_steps_per_byte = 2;

// A compiled frame has the return address at the stack pointer, and the frame pointer below it.
Frame compiled_frame(int32_t delta, int32_t pushed) {
  const int64_t size = int64_t{delta} + pushed;
  if (delta == 0) return {.cfa_offset = size};
  return {.cfa_offset = size, .ra_slot = -size, .fp_slot = -size - 8};
}

// Follows the straight-line stack switches of the runtime's own functions.
class StackSwitch {
 public:
  explicit StackSwitch(GoRole role) : role_(role) {}

  // The rule for `one`, unless it runs on the stack that the function was called on.
  std::optional<wick_rule> step(const Instruction& one, int32_t delta) {
    const auto rule = away_ ? std::optional(rule_away(delta)) : std::nullopt;
    const bool calls = one.operation == Operation::Call;
    const bool stores = one.operation == Operation::Store;
    if (role_ == GoRole::Abandons) {
      // What follows the return in `clone` is the new thread.
      away_ = away_ || calls || one.operation == Operation::Return;
      // A call loses the link register, so the rule is needed from the call on.
      if (calls) return rule_away(delta);
    } else if (role_ == GoRole::MoreStack) {
      if (!away_ && stores && one.first == x3 && one.base == x28) {
        away_ = true;
        slot_ = static_cast<int16_t>(one.value);
      }
    } else if (one.operation == Operation::Add && one.first == sp && one.base != sp) {
      away_ = !(away_ && has_called_);
      has_called_ = false;
      slot_ = -1;
    } else if (away_ && calls) {
      has_called_ = true;
    } else if (away_ && stores && one.base == sp && one.value == 8 && !has_called_) {
      slot_ = 0;
    }
    return rule;
  }

 private:
  wick_rule rule_away(int32_t delta) const {
    if (role_ == GoRole::MoreStack) return {.argument = slot_, .kind = WICK_RULE_GO_MORESTACK};
    // asmcgocall copies sp to x2, switches, and stores the goroutine and then its depth.
    return rule_on_other_stack(role_, rule_for(compiled_frame(delta, 0)), slot_, x2);
  }

  GoRole role_;
  bool away_ = false;
  bool has_called_ = false;
  int16_t slot_ = -1;
};

// The rules of one function.
class FunctionRules {
 public:
  FunctionRules(GoFunctions& functions, GoRole role, RuleMap& rule_map)
      : functions_(functions),
        rule_map_(rule_map),
        pushed_(role == GoRole::Injected ? injected_bytes : 0) {}

  void add(const GoLayout& function) {
    const bool is_compiled = add_from_table(function);
    if (function.role >= GoRole::Abandons) return add_stack_switches(function);
    if (!is_compiled || function.writes_sp) add_from_code(function.range());
  }

 private:
  void put(Range range, wick_rule rule) {
    if (pushed_ != 0 && rule.kind == WICK_RULE_REGISTER) {
      rule.flags = (rule.flags & ~WICK_RULE_AUX_LOST) | WICK_RULE_CALLER_INTERRUPTED;
      rule.aux_offset = -injected_bytes;
    }
    rule_map_.set(range, rule);
  }

  // Returns whether the frame is built as the compiler does it, which is all that the table tells.
  bool add_from_table(const GoLayout& function) {
    int32_t size = 0;
    bool is_compiled = true;
    for (const auto& [range, delta] : function.runs) {
      Frame frame = compiled_frame(delta, pushed_);
      put(range, rule_for(frame));
      if (delta == 0) add_stack_check(range);
      if (delta == 0 || delta == size) continue;
      const Address before = range.begin - instruction_bytes;
      const Instruction grow = decode(functions_.code_at({before, range.begin}), before);
      is_compiled =
          size == 0 && is_compiled &&
          (grow.operation == Operation::Store ? grow.first == lr : grow.base == prologue_scratch);
      size = delta;
      // The frame pointer may be saved only by the next instruction.
      frame.fp_slot = 0;
      put({range.begin, range.begin + instruction_bytes}, rule_for(frame));
    }
    return is_compiled;
  }

  // The call of runtime.morestack overwrites the link register, and there is no frame yet.
  void add_stack_check(Range range) {
    range = range.within({rule_map_.view().begin - instruction_bytes, rule_map_.view().end});
    const Code code = functions_.code_at(range);
    for (Address address = range.begin; address < range.end; address += instruction_bytes) {
      const Address next = address + instruction_bytes;
      if (word_at(code, address) != pass_ra_to_morestack ||
          decode(code, next).operation != Operation::Call) {
        continue;
      }
      put({next, next + instruction_bytes}, rule_for({.cfa_offset = pushed_, .ra_register = x3}));
    }
  }

  void add_from_code(Range whole) {
    const Code code = functions_.code_to_decode(whole);
    uint64_t steps = code.bytes.size() * assembly_steps_per_byte;
    Flow flow(code, steps);
    if (code.bytes.empty() ||
        flow.propose({whole.begin, StackState(pushed_)}, Flow::Verdict::Possible) ==
            Flow::Verdict::Contradicted) {
      return rule_map_.set(whole, {.kind = WICK_RULE_UNSUPPORTED});
    }
    for (Address address = whole.begin; address < flow.range().end; address += instruction_bytes) {
      if (flow.state_at(address) == nullptr) continue;
      wick_rule rule = flow.rule_at(address);
      // Go's frame pointer does not point at the top of a frame, so it is no guess to fall back on.
      if (rule.kind == WICK_RULE_UNKNOWN) rule.kind = WICK_RULE_UNSUPPORTED;
      put({address, address + instruction_bytes}, rule);
    }
  }

  void add_stack_switches(const GoLayout& function) {
    const Range whole = function.range();
    const Code code = functions_.code_to_decode(whole);
    if (code.bytes.empty()) return rule_map_.set(whole, {.kind = WICK_RULE_UNSUPPORTED});
    StackSwitch follower(function.role);
    for (Address address = whole.begin; address < whole.end; address += instruction_bytes) {
      const auto rule = follower.step(decode(code, address), function.delta_at(address));
      if (rule) rule_map_.set({address, address + instruction_bytes}, *rule);
    }
  }

  GoFunctions& functions_;
  RuleMap& rule_map_;
  int32_t pushed_;
};

}  // namespace

void add_go_rules(GoFunctions& functions, const GoLayout& function, RuleMap& rule_map) {
  FunctionRules(functions, function.role, rule_map).add(function);
}

}  // namespace wick::unwind::arm64
