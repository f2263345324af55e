#include "unwind/arm64/flow.hpp"

namespace wick::unwind::arm64 {

Flow::Flow(const Code& code, uint64_t& steps) : code_(code), steps_(steps) {
  const elf::Address begin = code.address + (0 - code.address) % instruction_bytes;
  cells_.resize(code.from(begin).size() / instruction_bytes);
  range_ = {begin, begin + cells_.size() * instruction_bytes};
}

std::optional<size_t> Flow::index_of(elf::Address address) const {
  if (!range_.contains(address) || address % instruction_bytes != 0) return std::nullopt;
  return (address - range_.begin) / instruction_bytes;
}

void Flow::mark_function(elf::Address address) {
  if (const auto index = index_of(address)) cells_[*index].starts_function = true;
}

bool Flow::starts_function(elf::Address address) const {
  const auto index = index_of(address);
  return index && cells_[*index].starts_function;
}

const StackState* Flow::state_at(elf::Address address) const {
  const auto index = index_of(address);
  return index && cells_[*index].proposal != 0 ? &cells_[*index].state : nullptr;
}

wick_rule Flow::rule_at(elf::Address address) const {
  const StackState* state = state_at(address);
  if (state == nullptr) return {.kind = WICK_RULE_UNKNOWN};
  return state->rule(at(address).operation == Operation::Call);
}

void Flow::undo(size_t changes) {
  for (; changes_.size() > changes; changes_.pop_back()) {
    cells_[changes_.back().index] = changes_.back().before;
  }
}

Flow::Verdict Flow::propose(const Point& start, Verdict least) {
  ++proposal_;
  changes_.clear();
  resumptions_.clear();
  disputed_.reset();
  proved_ = false;
  if (!walk(start)) return Verdict::Contradicted;
  // Walks add to the list.
  for (size_t index = 0; index < resumptions_.size(); ++index) {  // NOLINT(modernize-loop-convert)
    walk(Point(resumptions_[index]));
  }
  Verdict verdict = proved_ ? Verdict::Proved : Verdict::Possible;
  if (steps_ == 0) verdict = Verdict::Contradicted;
  if (verdict < least) undo(0);
  return verdict;
}

// Everything that can be reached without passing a call, or nothing.
bool Flow::walk(const Point& from) {
  const size_t changes = changes_.size();
  const size_t resumptions = resumptions_.size();
  const bool proved = proved_;
  branches_.assign(1, from);
  while (!branches_.empty()) {
    const Point next = branches_.back();
    branches_.pop_back();
    if (follow(next)) continue;
    undo(changes);
    resumptions_.resize(resumptions);
    proved_ = proved;
    return false;
  }
  return true;
}

// One straight line of code. Its branches are left in branches_.
bool Flow::follow(Point point) {
  auto& [address, state] = point;
  while (const auto index = index_of(address)) {
    if (steps_ == 0) return false;
    --steps_;
    Cell& cell = cells_[*index];
    if (cell.starts_function && !changes_.empty()) {
      proved_ = proved_ || state.is_empty();
      return state.is_empty() || state.is_root() || state.is_lost();
    }
    if (cell.proposal != 0) {
      const auto both = cell.state.meet(state);
      const bool earlier = cell.proposal != proposal_;
      if (!both && earlier && !disputed_) disputed_ = cell.state;
      if (!both) return false;
      proved_ = proved_ || earlier;
      if (*both == cell.state) return true;
      state = *both;
    }
    changes_.push_back({*index, cell});
    cell.state = state;
    if (cell.proposal == 0) cell.proposal = proposal_;

    const Instruction one = at(address);
    if (!state.apply(one)) return false;
    address += instruction_bytes;
    proved_ = proved_ || (state.has_saved_ra() && !cell.state.has_saved_ra()) ||
              (one.operation == Operation::Return && state.is_empty());
    if (one.operation == Operation::Call) {
      resumptions_.push_back(point);
      break;
    }
    if (one.operation == Operation::Branch ||
        (one.operation == Operation::Jump && one.is_direct())) {
      branches_.push_back({one.target(), state});
      state.pass_branch();
    }
    if (!one.falls_through()) break;
  }
  return true;
}

}  // namespace wick::unwind::arm64
