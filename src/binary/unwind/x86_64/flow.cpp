#include "unwind/x86_64/flow.hpp"

namespace wick::unwind::x86_64 {

namespace {

// What code in the middle of a function never does with the stack that it found: it pushes only
// the arguments of a call.
bool shows_own_frame(const Instruction& one, const StackState& before, const StackState& after) {
  const bool dispatches = one.operation == Operation::Jump && !one.first.is_constant();
  return after.has_frame_pointer() || (!before.is_empty() && after.is_empty()) ||
         (dispatches && !before.is_empty() && !before.is_lost());
}

}  // namespace

Flow::Flow(Listing& listing, uint64_t& steps)
    : listing_(listing), steps_(steps), numbers_(listing.range().size()) {}

const StackState* Flow::state_at(elf::Address address) const {
  if (!listing_.range().contains(address)) return nullptr;
  const uint32_t number = numbers_[address - listing_.range().begin];
  return number == 0 ? nullptr : &points_[number - 1].state;
}

void Flow::undo(size_t size) {
  for (; points_.size() > size; points_.pop_back()) {
    numbers_[points_.back().address - listing_.range().begin] = 0;
  }
}

bool Flow::propose(const Point& start, Claim claim) {
  disputed_.reset();
  doubtful_.clear();
  returned_ = false;
  if (!attempt(start, claim)) return false;
  // Attempts add to the list.
  for (size_t index = 0; index < doubtful_.size(); ++index) {  // NOLINT(modernize-loop-convert)
    const Point point = doubtful_[index];
    if (state_at(listing_.skip_nops(point.address)) == nullptr) attempt(point, Claim::AfterCall);
  }
  if (returned_ && start.state.is_empty()) listing_.mark(start.address, Listing::returns);
  return true;
}

bool Flow::attempt(const Point& start, Claim claim) {
  const size_t doubtful_before = doubtful_.size();
  claim_ = claim;
  start_ = listing_.skip_nops(start.address);
  first_point_ = points_.size();
  proved_ = claim == Claim::Certain;
  resumptions_.clear();
  first_walk_ = true;
  const bool consistent =
      walk({start, claim == Claim::AfterCall && start.state.is_aligned() == true});
  first_walk_ = false;
  for (size_t index = 0; index < resumptions_.size(); ++index) {  // NOLINT(modernize-loop-convert)
    const Resumption next = resumptions_[index];
    if (state_at(next.point.address) == nullptr) walk(next);
  }
  if (consistent && proved_ && steps_ > 0) return true;
  undo(first_point_);
  doubtful_.resize(doubtful_before);
  return false;
}

// Everything that can be reached without passing a call, or nothing.
bool Flow::walk(const Resumption& from) {
  const size_t points = points_.size();
  const size_t resumptions = resumptions_.size();
  const size_t doubtful = doubtful_.size();
  const bool proved = proved_;
  const bool returned = returned_;
  branches_.assign(1, from.point);
  while (!branches_.empty()) {
    const Point next = branches_.back();
    branches_.pop_back();
    if (follow(next, from.was_aligned)) continue;
    undo(points);
    resumptions_.resize(resumptions);
    doubtful_.resize(doubtful);
    proved_ = proved;
    returned_ = returned;
    return false;
  }
  return true;
}

// At code that already has a state, or at the start of another function.
bool Flow::arrive(const Point& point) {
  const StackState* known = state_at(point.address);
  const bool earlier =
      known == nullptr || numbers_[point.address - listing_.range().begin] <= first_point_;
  if (listing_.has(point.address, Listing::function_start) && point.state.is_root()) return true;
  if (!point.state.agrees_with(known != nullptr ? *known : StackState())) {
    if (known != nullptr && earlier && !disputed_) disputed_ = *known;
    return point.state.is_lost();
  }
  if (earlier || (claim_ == Claim::AfterCall && point.address == start_)) proved_ = true;
  return true;
}

// A call's alignment is the one sign of the depth that does not wait for a return. Compilers give
// it up only for a callee that they can see, and never after they have kept it.
bool Flow::pass_call(const Instruction& call, const StackState& before, const Point& after,
                     bool was_aligned) {
  const auto aligned = before.is_aligned();
  const auto callee = static_cast<elf::Address>(call.first.is_constant() ? call.first.value : 0);
  // That is a way to read the pc, except in an entry stub, whose callee may simply come next.
  if (callee == after.address) return before.is_root();
  if (aligned == false && !before.has_frame_pointer()) {
    const bool is_function = !before.is_empty() || (claim_ == Claim::FunctionStart &&
                                                    listing_.has(start_, Listing::address_taken));
    const bool excused = proved_ || (is_function && listing_.has(callee, Listing::returns));
    if (was_aligned || !excused) return false;
  }
  if (first_walk_ && aligned == true &&
      (claim_ == Claim::FunctionStart || claim_ == Claim::SwitchCase)) {
    proved_ = true;
  }
  const elf::Address next = listing_.skip_nops(after.address);
  if (listing_.has(next, Listing::function_start)) return true;
  const bool padded = next != after.address && next % 8 == 0;
  if (padded || listing_.may_not_return(callee) ||
      listing_.has(next, Listing::jump_target | Listing::address_taken)) {
    doubtful_.push_back(after);
  } else {
    resumptions_.push_back({after, aligned == true});
  }
  return true;
}

// One straight line of code. Its branches are left in branches_.
bool Flow::follow(Point point, bool was_aligned) {
  while (listing_.range().contains(point.address)) {
    if (steps_ == 0) return false;
    --steps_;
    const bool starting = points_.size() == first_point_;
    if (state_at(point.address) != nullptr ||
        (!starting && listing_.has(point.address, Listing::function_start))) {
      return arrive(point);
    }
    const Instruction* one = listing_.at(point.address);
    // The window may end in the middle of an instruction.
    if (one == nullptr) return listing_.range().end - point.address < 16;
    points_.push_back(point);
    numbers_[point.address - listing_.range().begin] = static_cast<uint32_t>(points_.size());
    const StackState before = point.state;
    if (!point.state.apply(*one)) return false;
    point.address = one->next();

    if (first_walk_ && claim_ == Claim::FunctionStart &&
        shows_own_frame(*one, before, point.state)) {
      proved_ = true;
    }
    if (one->operation == Operation::Call) return pass_call(*one, before, point, was_aligned);
    if (one->operation == Operation::Return && before.is_empty()) proved_ = returned_ = true;
    const bool jumps = one->operation == Operation::Jump ||
                       (one->operation == Operation::Branch && !before.ends_probe_loop());
    if (jumps && one->first.is_constant()) {
      branches_.push_back({static_cast<elf::Address>(one->first.value), point.state});
    }
    if (!one->falls_through()) break;
  }
  return true;
}

}  // namespace wick::unwind::x86_64
