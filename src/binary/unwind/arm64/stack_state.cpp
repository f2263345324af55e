#include "unwind/arm64/stack_state.hpp"

#include <bit>
#include <utility>

namespace wick::unwind::arm64 {
namespace {

// Go saves the frame pointer in the word below the stack pointer.
constexpr int32_t go_fp_overhang = 8;

}  // namespace

StackState StackState::thread_root() {
  StackState state;
  state.root_ = true;
  return state;
}

std::optional<int64_t> StackState::place_of(uint8_t number, int64_t plus) const {
  std::optional<int32_t> place;
  if (number == sp || number == fp) {
    place = number == sp ? sp_ : fp_;
  } else if (number != no_register && number == copy_.holder) {
    place = copy_.value;
  }
  return place ? std::optional(*place + plus) : std::nullopt;
}

void StackState::set_place(uint8_t number, std::optional<int64_t> place) {
  if (!place || !std::in_range<int32_t>(*place)) return;
  const auto value = static_cast<int32_t>(*place);
  if (number == sp || number == fp) {
    (number == sp ? sp_ : fp_) = value;
  } else {
    copy_ = {number, value};
  }
}

void StackState::forget(uint32_t registers) {
  const Instruction writer{.written = registers};
  ra_holders_ &= ~registers;
  if (writer.writes(sp)) sp_.reset();
  if (writer.writes(lr)) link_stale_ = false;
  if (writer.writes(copy_.holder)) copy_ = {};
  if (writer.writes(constant_.holder)) constant_ = {};
  if (!writer.writes(fp)) return;
  fp_.reset();
  fp_intact_ = false;
}

bool StackState::call() {
  copy_ = constant_ = {};
  // Go passes its return address to runtime.morestack in x3, and comes back with it in lr.
  if (ra_slot_ == 0 && ra_holders_ == (1U << x3 | 1U << lr)) {
    ra_holders_ = 1U << lr;
    return true;
  }
  forget(1U << lr);
  link_stale_ = true;
  if (ra_slot_ != 0) ra_holders_ = 0;
  return ra_slot_ != 0 || ra_holders_ != 0;
}

bool StackState::transfer(const Instruction& one) {
  const bool loads = one.operation == Operation::Load;
  // An epilogue tells where a stack pointer that was lost has come back to.
  if (loads && one.first == fp && one.base == sp && !sp_ && has_frame_pointer()) {
    set_place(sp, fp_slot_ - one.value);
  }
  const auto start = place_of(one.base, one.value);
  const auto stepped = place_of(one.base, one.step);
  if (one.step != 0) forget(1U << one.base);
  if (one.step != 0) set_place(one.base, stepped);
  if (loads) forget(one.written & ~(one.step != 0 ? 1U << one.base : 0));
  if (!start || !std::in_range<int32_t>(*start)) return true;

  for (const auto& [number, place] : {std::pair(one.first, *start), {one.second, *start + 8}}) {
    if (number == no_register || place >= 0) continue;
    if (loads) {
      if (place == ra_slot_) ra_holders_ |= 1U << number;
      if (place == fp_slot_ && number == fp) fp_intact_ = true;
      continue;
    }
    // A prologue, reached by falling out of a call that never returns.
    if (number == lr && link_stale_) return false;
    if (holds_ra(number) && ra_slot_ == 0) ra_slot_ = static_cast<int32_t>(place);
    if (number == fp && fp_intact_ && fp_slot_ == 0) fp_slot_ = static_cast<int32_t>(place);
  }
  return true;
}

void StackState::compute(const Instruction& one) {
  const Fact constant = constant_;
  const bool copies_ra = one.operation == Operation::Add && one.value == 0 && holds_ra(one.base);
  std::optional<int64_t> place;
  if (one.operation == Operation::Add) {
    place = place_of(one.base, one.value);
  } else if (one.operation == Operation::AddRegister && one.second == constant.holder) {
    place = place_of(one.base, one.value * constant.value);
  }
  forget(one.written);
  set_place(one.first, place);
  if (copies_ra && one.first < sp) ra_holders_ |= 1U << one.first;

  const bool inserts = one.operation == Operation::InsertBits && one.first == constant.holder;
  if ((inserts || one.operation == Operation::SetConstant) && one.value <= INT32_MAX) {
    constant_ = {one.first, static_cast<int32_t>(one.value) | (inserts ? constant.value : 0)};
  }
}

bool StackState::apply(const Instruction& one) {
  if (root_) return one.operation != Operation::Return;
  const auto old_sp = sp_;
  if (one.operation != Operation::Branch) {
    probing_ = one.operation == Operation::CompareSp && one.second == copy_.holder;
  }
  bool sane = true;
  if (one.operation == Operation::Return) {
    // With no stack pointer to compare, this is a switch of context.
    return !sp_ || (*sp_ == 0 && holds_ra(one.base));
  }
  if (one.operation == Operation::SignLink) return !link_stale_;
  if (one.operation == Operation::Call) {
    sane = call();
  } else if (one.operation == Operation::Load || one.operation == Operation::Store) {
    sane = transfer(one);
  } else {
    compute(one);
  }
  if (sp_ && (!old_sp || *sp_ > *old_sp)) {
    if (ra_slot_ < *sp_) ra_slot_ = 0;
    if (int64_t{fp_slot_} + go_fp_overhang < *sp_ || *sp_ == 0) fp_slot_ = 0;
    sane = sane && *sp_ <= 0;
  }
  after_syscall_ = (after_syscall_ && !has_saved_ra()) || one.operation == Operation::Syscall;
  // A program's entry clears its link register, and a new thread behaves as no function could.
  const bool clears_link =
      one.operation == Operation::SetConstant && one.first == lr && one.value == 0;
  if ((clears_link && ra_slot_ == 0 && ra_holders_ == 0) || (!sane && after_syscall_)) {
    *this = thread_root();
  }
  return sane || root_;
}

void StackState::pass_branch() {
  // The end of a loop that touches each page of a large frame.
  if (std::exchange(probing_, false)) set_place(sp, place_of(copy_.holder));
}

std::optional<StackState> StackState::meet(const StackState& other) const {
  if (root_ || other.root_) return root_ == other.root_ ? std::optional(*this) : std::nullopt;
  StackState both = *this;
  if (sp_ != other.sp_) both.sp_.reset();
  if (fp_ != other.fp_) both.fp_.reset();
  if (copy_ != other.copy_) both.copy_ = {};
  if (constant_ != other.constant_) both.constant_ = {};
  if (ra_slot_ != other.ra_slot_) both.ra_slot_ = 0;
  if (fp_slot_ != other.fp_slot_) both.fp_slot_ = 0;
  both.ra_holders_ &= other.ra_holders_;
  both.fp_intact_ = fp_intact_ && other.fp_intact_;
  both.link_stale_ = link_stale_ && other.link_stale_;
  both.after_syscall_ = after_syscall_ && other.after_syscall_;
  both.probing_ = probing_ && other.probing_;
  if (both.is_lost() && !is_lost() && !other.is_lost()) return std::nullopt;
  return both;
}

std::optional<Frame> StackState::frame(bool at_call) const {
  const uint32_t holders = at_call ? ra_holders_ & ~(1U << lr) : ra_holders_;
  uint8_t base = at_call ? no_register : copy_.holder;
  if (fp_) base = fp;
  if (sp_ && !has_frame_pointer()) base = sp;
  const auto place = place_of(base);
  if (root_ || !place || (ra_slot_ == 0 && holders == 0)) return std::nullopt;
  return Frame{.base = base,
               .cfa_offset = -*place,
               .ra_slot = ra_slot_,
               .ra_register = static_cast<uint8_t>(holders != 0 ? std::bit_width(holders) - 1 : lr),
               .fp_slot = fp_slot_,
               .fp_lost = fp_slot_ == 0 && !fp_intact_};
}

wick_rule StackState::rule(bool at_call) const {
  if (root_) return {.kind = WICK_RULE_ROOT};
  const auto known = frame(at_call);
  return known ? rule_for(*known) : wick_rule{.kind = WICK_RULE_UNKNOWN};
}

bool StackState::confirms(const Frame& claimed) const {
  const bool ra =
      claimed.ra_slot != 0 ? claimed.ra_slot == ra_slot_ : holds_ra(claimed.ra_register);
  const bool saved_fp = claimed.fp_slot != 0 ? claimed.fp_slot == fp_slot_ : fp_intact_;
  return !root_ && place_of(claimed.base, claimed.cfa_offset) == 0 && ra &&
         (saved_fp || claimed.fp_lost);
}

}  // namespace wick::unwind::arm64
