#include "unwind/x86_64/stack_state.hpp"

#include <bit>
#include <utility>

namespace wick::unwind::x86_64 {
namespace {

constexpr int64_t max_frame_depth = 1 << 30;
constexpr int64_t probe_step = 4096;
constexpr uint16_t preserved_registers = 1 << rbx | 1 << rbp | 0xf000;  // and r12 to r15

bool survives_calls(uint8_t number) {
  return number < general_registers && (preserved_registers >> number & 1);
}

bool plausible_depth(std::optional<int64_t> depth) {
  return depth && *depth >= 0 && *depth <= max_frame_depth;
}

}  // namespace

StackState StackState::thread_root() {
  StackState state;
  state.root_ = true;
  return state;
}

StackState::CalleeSaved* StackState::callee_saved(uint8_t number) {
  if (number == rbp) return &fp_;
  return number == rbx ? &aux_ : nullptr;
}

// Of the address in a register operand, or of the place that a memory operand names.
std::optional<int64_t> StackState::depth_of(const Operand& operand) const {
  if (!operand.is(operand.base) && operand.kind != Operand::Kind::Memory) return std::nullopt;
  if (operand.base == rsp && depth_) return *depth_ - operand.value;
  if (operand.base == rbp && fp_depth_ != 0) return fp_depth_ - operand.value;
  if (is_copy(operand.base) && !realigned_) return copies_[operand.base] - operand.value;
  return std::nullopt;
}

// Of the value that the instruction leaves in its first operand.
std::optional<int64_t> StackState::next_depth(const Instruction& instruction) const {
  const Operand& source = instruction.second;
  if (!instruction.first.is(instruction.first.base)) return std::nullopt;
  switch (instruction.operation) {
    case Operation::Move:
      return source.kind == Operand::Kind::Register ? depth_of(source) : std::nullopt;
    case Operation::LoadAddress:
      return depth_of(source);
    case Operation::Add: {
      const auto before = depth_of(instruction.first);
      return before && source.is_constant() ? std::optional(*before - source.value) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

void StackState::note_store(uint8_t number, int64_t depth) {
  if (!plausible_depth(depth)) return;
  CalleeSaved* saved = callee_saved(number);
  if (saved != nullptr && saved->slot == 0 && !saved->changed && depth > 8) {
    saved->slot = static_cast<int32_t>(depth);
  }
  if (realigned_ && is_copy(number) && cfa_slot_ == 0) cfa_slot_ = static_cast<int32_t>(depth);
  if (number == ra_holder_ && depth == 8) ra_holder_ = no_register;
}

void StackState::note_copy(uint8_t number, int64_t depth) {
  if (number == rbp && depth == fp_.slot && depth != 0) {
    fp_depth_ = fp_.slot;
  } else if (!realigned_) {
    copied_ |= 1U << number;
    copies_[number] = static_cast<int32_t>(depth);
  }
}

bool StackState::move_sp(std::optional<int64_t> depth) {
  if (depth && !plausible_depth(depth)) return false;
  for (CalleeSaved* saved : {&fp_, &aux_}) {
    const bool released = depth && saved->slot > *depth && (!depth_ || saved->slot <= *depth_);
    if (released) saved->slot = 0;
  }
  if (depth && cfa_slot_ > *depth) cfa_slot_ = 0;
  depth_ = depth;
  return !depth || *depth >= 8 || ra_holder_ != no_register;
}

// A root never returns and never builds a frame, so either means that it has run into a function.
bool StackState::apply_in_root(const Instruction& instruction) const {
  const bool saves = instruction.operation == Operation::Push &&
                     instruction.first.kind == Operand::Kind::Register &&
                     survives_calls(instruction.first.base);
  const bool allocates = instruction.operation == Operation::Add && instruction.first.is(rsp) &&
                         instruction.second.value < 0;
  return instruction.operation != Operation::Return && !saves && !allocates;
}

bool StackState::apply_to_registers(const Instruction& instruction,
                                    std::optional<int64_t> loaded_from) {
  const auto is_loaded = [&](uint8_t number, int32_t slot) {
    const bool target =
        instruction.operation == Operation::Leave ? number == rbp : instruction.first.is(number);
    return target && slot != 0 && loaded_from == slot;
  };
  const auto derived = next_depth(instruction);
  if (instruction.writes(rbp) && fp_depth_ != 0) {
    // A second frame on top of the first belongs to the next function.
    if (instruction.second.is(rsp) && derived != fp_depth_) return false;
    fp_depth_ = 0;
  }
  for (const uint8_t number : {rbp, rbx}) {
    CalleeSaved& saved = *callee_saved(number);
    if (instruction.writes(number)) saved.changed = !is_loaded(number, saved.slot);
  }
  const bool calls = instruction.operation == Operation::Call;
  copied_ &= ~instruction.written & (calls ? preserved_registers : UINT16_MAX);
  const uint8_t target = instruction.first.base;
  if (target != rsp && plausible_depth(derived)) note_copy(target, *derived);
  if (realigned_ && target < general_registers && is_loaded(target, cfa_slot_)) {
    copied_ |= 1U << target;
    copies_[target] = 0;
  }
  if (instruction.writes(ra_holder_) || (calls && ra_holder_ != no_register)) return false;
  if (instruction.operation == Operation::Pop && !realigned_ && is_loaded(target, 8) &&
      !survives_calls(target)) {
    ra_holder_ = target;
  }
  return true;
}

bool StackState::apply(const Instruction& instruction) {
  if (root_) return apply_in_root(instruction);
  const Operation operation = instruction.operation;
  const Operand& first = instruction.first;
  const Operand& second = instruction.second;
  if (operation == Operation::Return) return is_empty() || is_lost();
  // The child of clone marks the end of the frame pointer chain, and keeps nothing for a caller.
  if (operation == Operation::Xor && instruction.writes(rbp) && second.base == rbp &&
      after_syscall_ && is_empty()) {
    root_ = true;
    return true;
  }
  after_syscall_ =
      operation == Operation::Syscall || (after_syscall_ && operation != Operation::Call);
  probing_ = operation == Operation::Compare && first.is(rsp) && second.is(r11) && is_copy(r11) &&
             !depth_ && !realigned_;

  std::optional<int64_t> depth = depth_;
  std::optional<int64_t> loaded_from;
  if (operation == Operation::Push && !depth && first.kind == Operand::Kind::Memory &&
      first.value == -8 && depth_of(first) == 8) {
    realigned_ = true;
    copied_ = 1U << first.base;
    depth = 8;
  } else if (operation == Operation::Push) {
    if (depth) *depth += 8;
    if (depth && first.is(first.base)) note_store(first.base, *depth);
  } else if (operation == Operation::Pop || operation == Operation::Leave) {
    loaded_from = operation == Operation::Pop ? depth : depth_of({0, Operand::Kind::Memory, rbp});
    depth = loaded_from && !first.is(rsp) ? std::optional(*loaded_from - 8) : std::nullopt;
  } else if (probing_) {
    depth = depth_of(second);
  } else if (instruction.writes(rsp) && operation != Operation::Call) {
    if (is_copy(second.base)) realigned_ = false;
    depth = first.is(rsp) ? next_depth(instruction) : std::nullopt;
  } else if (operation == Operation::Move && second.kind == Operand::Kind::Memory) {
    loaded_from = depth_of(second);
  } else if (operation == Operation::Move && first.kind == Operand::Kind::Memory && second.wide) {
    if (const auto place = depth_of(first)) note_store(second.base, *place);
  }
  if (!apply_to_registers(instruction, loaded_from)) return false;
  // Compilers put the end of a large frame in r11, then move rsp there a page at a time.
  if (instruction.writes(r11) && is_copy(r11) && depth && copies_[r11] >= *depth + probe_step)
    depth.reset();
  return move_sp(depth);
}

wick_rule StackState::cfa_rule() const {
  if (realigned_ && cfa_slot_ != 0 && fp_depth_ != 0) {
    wick_rule rule = called_frame(rbp, fp_depth_ - cfa_slot_);
    rule.kind = WICK_RULE_INDIRECT;
    return rule;
  }
  if (!realigned_ && fp_depth_ != 0) return called_frame(rbp, fp_depth_);
  if (!realigned_ && depth_) return called_frame(rsp, *depth_);
  if (copied_ == 0) return {};
  // The walker knows rbx and rbp in every frame, and other registers only in the innermost.
  const uint16_t followed = copied_ & (1 << rbx | 1 << rbp);
  const auto base = static_cast<uint8_t>(std::countr_zero(followed != 0 ? followed : copied_));
  return called_frame(base, copies_[base]);
}

wick_rule StackState::rule() const {
  if (root_) return {.kind = WICK_RULE_ROOT};
  wick_rule rule = cfa_rule();
  if (rule.kind == WICK_RULE_UNKNOWN) return rule;
  const auto offset_of = [&](CalleeSaved saved, uint8_t from_fp, uint8_t lost) -> int16_t {
    const int32_t offset = (realigned_ ? fp_depth_ : 0) - saved.slot;
    if (saved.slot == 0 || (realigned_ && fp_depth_ == 0) || !std::in_range<int16_t>(offset)) {
      if (saved.changed) rule.flags |= lost;
      return 0;
    }
    if (realigned_) rule.flags |= from_fp;
    return static_cast<int16_t>(offset);
  };
  rule.fp_offset = offset_of(fp_, WICK_RULE_FP_FROM_FP, WICK_RULE_FP_LOST);
  rule.aux_offset = offset_of(aux_, WICK_RULE_AUX_FROM_FP, WICK_RULE_AUX_LOST);
  if (ra_holder_ != no_register) {
    rule.flags |= WICK_RULE_RA_IN_REGISTER;
    rule.ra_offset = ra_holder_;
  }
  return rule;
}

bool StackState::agrees_with(const StackState& other) const {
  if (root_ || other.root_) return root_ == other.root_;
  if (is_lost() || other.is_lost()) return is_lost() == other.is_lost();
  const auto same_slot = [](CalleeSaved one, CalleeSaved two) {
    return one.slot == two.slot || (!one.changed && !two.changed);
  };
  const wick_rule mine = cfa_rule();
  const wick_rule theirs = other.cfa_rule();
  // `other` keeps its rule, which may rest on any register that is a copy here too.
  const bool same_cfa = (mine.kind == theirs.kind && mine.cfa_register == theirs.cfa_register &&
                         mine.cfa_offset == theirs.cfa_offset) ||
                        (!depth_ && is_copy(theirs.cfa_register) &&
                         copies_[theirs.cfa_register] == theirs.cfa_offset);
  return same_cfa && ra_holder_ == other.ra_holder_ && same_slot(fp_, other.fp_) &&
         same_slot(aux_, other.aux_);
}

std::optional<bool> StackState::is_aligned() const {
  if (root_ || realigned_ || !depth_) return std::nullopt;
  return *depth_ % 16 == 0;
}

}  // namespace wick::unwind::x86_64
