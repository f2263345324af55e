#include "unwind/arm64/inferred_rules.hpp"

#include <algorithm>

#include "unwind/arm64/code_patterns.hpp"

namespace wick::unwind::arm64 {
namespace {

using elf::Address;
using Verdict = Flow::Verdict;

constexpr int max_entry_stub_instructions = 4;
constexpr uint64_t max_gap_in_data = 64 * instruction_bytes;

// The tables of constants that assembly keeps among its functions. Read as code, they would call
// and branch to the middle of real ones. A table reaches from one word that is no instruction to
// the next, if that is near.
class Constants {
 public:
  Constants(const Code& code, Range range) {
    for (Address address = range.begin; address < range.end; address += instruction_bytes) {
      if (!is_unallocated(word_at(code, address))) continue;
      if (tables_.empty() || address - tables_.back().end > max_gap_in_data) {
        tables_.push_back({address, address});
      }
      tables_.back().end = address + instruction_bytes;
    }
  }

  bool hold(Address address) const {
    const auto table = std::ranges::upper_bound(tables_, address, {}, &Range::end);
    return table != tables_.end() && table->contains(address);
  }

 private:
  std::vector<Range> tables_;
};

// A library's entry may be any code. A real one soon clears its link register.
bool is_entry_stub(const Flow& flow, Address address) {
  StackState state;
  for (int count = 0; count < max_entry_stub_instructions; ++count) {
    const Instruction one = flow.at(address + count * instruction_bytes);
    if (!one.falls_through() || !state.apply(one)) break;
  }
  return state.is_root();
}

// Places the code that no known function reaches: functions called through pointers or from
// afar, the cases of a switch, and landing pads. Compilers for arm64 leave the last two inside
// their function, so they are tried with the state of the code before them.
class FragmentSearch {
 public:
  FragmentSearch(const Code& code, const Constants& constants, Flow& flow)
      : code_(code), constants_(constants), flow_(flow) {}

  void pass(Verdict least) {
    body_.reset();
    next_known_ = 0;
    bool at_boundary = true;
    for (Address address = flow_.range().begin; address < flow_.range().end;
         address += instruction_bytes) {
      if (flow_.state_at(address) == nullptr) {
        if (is_padding(word_at(code_, address))) continue;
        if (constants_.hold(address)) {
          at_boundary = true;
          body_.reset();
          continue;
        }
        if (at_boundary) place(address, least);
      }
      const Instruction one = flow_.at(address);
      const StackState* state = flow_.state_at(address);
      const bool is_prologue =
          one.operation == Operation::Store && one.first == fp && one.second == lr;
      if (is_prologue || flow_.starts_function(address)) body_.reset();
      if (state != nullptr) note_body(one, *state);
      at_boundary = !one.falls_through() || one.operation == Operation::Call || state != nullptr;
    }
  }

 private:
  void note_body(const Instruction& one, StackState state) {
    const bool dispatches = one.operation == Operation::Jump && !one.is_direct();
    if (!dispatches && one.operation != Operation::Call) return;
    if (state.is_empty() || state.is_root() || state.is_lost()) return;
    if (state.apply(one)) body_ = state;
  }

  // Whether the next known code is in the middle of a function.
  bool is_enclosed(Address address) {
    next_known_ = std::max(next_known_, address);
    while (next_known_ < flow_.range().end && flow_.state_at(next_known_) == nullptr &&
           !flow_.starts_function(next_known_)) {
      next_known_ += instruction_bytes;
    }
    const StackState* state = flow_.state_at(next_known_);
    return state != nullptr && !state->is_empty() && !state->is_root();
  }

  void place(Address address, Verdict least) {
    const Verdict as_function = flow_.propose({address, StackState()}, Verdict::Proved);
    if (as_function == Verdict::Proved) return;
    if (const auto joined = flow_.disputed(); joined && !joined->is_root() && !joined->is_lost()) {
      if (flow_.propose({address, *joined}, Verdict::Proved) == Verdict::Proved) return;
    }
    if (as_function == Verdict::Possible && !is_enclosed(address)) {
      // It only jumps on, as an entry of the PLT does.
      flow_.propose({address, StackState()}, least);
    } else if (body_) {
      flow_.propose({address, *body_}, least);
    }
  }

  const Code& code_;
  const Constants& constants_;
  Flow& flow_;
  Address next_known_ = 0;
  std::optional<StackState> body_;  // at the function's latest call or indirect jump
};

}  // namespace

Flow infer(const UndescribedCode& input, uint64_t& steps) {
  Flow flow(input.code, steps);
  const Range range = flow.range();
  const Constants constants(input.code, range);
  for (auto start = std::ranges::lower_bound(input.functions, range.begin);
       start != input.functions.end() && *start < range.end; ++start) {
    flow.mark_function(*start);
  }
  for (Address address = range.begin; address < range.end; address += instruction_bytes) {
    const Instruction one = flow.at(address);
    if (one.operation == Operation::Call && one.is_direct() && !constants.hold(address)) {
      flow.mark_function(one.target());
    }
  }
  if (is_entry_stub(flow, input.program_entry)) {
    flow.propose({input.program_entry, StackState::thread_root()}, Verdict::Possible);
  }
  for (Address address = range.begin; address < range.end; address += instruction_bytes) {
    if (!flow.starts_function(address) || flow.state_at(address) != nullptr) continue;
    flow.propose({address, StackState()}, Verdict::Possible);
  }
  FragmentSearch search(input.code, constants, flow);
  // One fragment may join another that is placed only later.
  for (const Verdict least : {Verdict::Proved, Verdict::Proved, Verdict::Possible}) {
    if (steps > 0) search.pass(least);
  }
  return flow;
}

void add_inferred_rules(const UndescribedCode& input, uint64_t& steps, RuleMap& rule_map) {
  const Flow flow = infer(input, steps);
  for (Address address = flow.range().begin; address < flow.range().end;
       address += instruction_bytes) {
    if (!rule_map.view().contains(address) || flow.state_at(address) == nullptr) continue;
    rule_map.set({address, address + instruction_bytes}, flow.rule_at(address));
  }
}

}  // namespace wick::unwind::arm64
