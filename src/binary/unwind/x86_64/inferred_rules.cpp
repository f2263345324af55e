#include "unwind/x86_64/inferred_rules.hpp"

#include <algorithm>

#include "unwind/x86_64/code_patterns.hpp"
#include "unwind/x86_64/flow.hpp"

namespace wick::unwind::x86_64 {
namespace {

using elf::Address;
using Claim = Flow::Claim;

// One fragment may join another that is placed only later.
constexpr int max_fragment_passes = 3;
constexpr size_t max_dispatch_states = 3;
constexpr int max_entry_stub_instructions = 12;

// A library's entry may be any code. A real one hands its stack pointer to its first call.
bool is_entry_stub(Listing& listing, Address address) {
  for (int count = 0; count < max_entry_stub_instructions; ++count) {
    const Instruction* one = listing.at(address);
    if (one == nullptr || one->operation == Operation::Call || !one->falls_through()) break;
    if (one->operation == Operation::Move && one->second.is(rsp)) return true;
    address = one->next();
  }
  return false;
}

// Places the code that no known function reaches: functions called through pointers or from
// afar, the cases of a switch, and cold paths. Jump tables are not read; a case is recognised by
// fitting the state of the jump.
class FragmentSearch {
 public:
  FragmentSearch(Listing& listing, Flow& flow) : listing_(listing), flow_(flow) {}

  bool pass() {
    bool progress = false;
    bool at_boundary = true;
    next_known_ = 0;
    dispatches_.clear();
    for (Address address = listing_.range().begin; listing_.range().contains(address);) {
      if (at_boundary && flow_.state_at(address) == nullptr) {
        address += padding_length(listing_.code().from(address));
        if (flow_.state_at(address) == nullptr && place(address)) progress = true;
      }
      const Instruction* one = listing_.at(address);
      if (one != nullptr) note_dispatch(*one);
      at_boundary = one == nullptr || !one->falls_through() || one->operation == Operation::Call ||
                    flow_.state_at(address) != nullptr;
      address = one != nullptr ? one->next() : address + 1;
    }
    return progress;
  }

 private:
  void note_dispatch(const Instruction& one) {
    if (listing_.has(one.address, Listing::function_start)) dispatches_.clear();
    const StackState* state = flow_.state_at(one.address);
    // A jump through a global, as in the PLT, has no cases.
    if (state == nullptr || one.operation != Operation::Jump || one.first.is_constant() ||
        one.first.kind == Operand::Kind::Global)
      return;
    if (state->is_empty() || state->is_root() || state->is_lost()) return;
    std::erase_if(dispatches_, [&](const StackState& other) { return other.agrees_with(*state); });
    dispatches_.insert(dispatches_.begin(), *state);
    dispatches_.resize(std::min(dispatches_.size(), max_dispatch_states));
  }

  // Whether the next known code is more of the function that dispatched.
  bool is_enclosed(Address address) {
    for (next_known_ = std::max(next_known_, address); listing_.range().contains(next_known_);
         ++next_known_) {
      if (listing_.has(next_known_, Listing::function_start)) return false;
      if (const StackState* state = flow_.state_at(next_known_))
        return state->agrees_with(dispatches_[0]);
    }
    return false;
  }

  bool place(Address address) {
    if (listing_.at(address) == nullptr) return false;
    if (flow_.propose({address, StackState()}, Claim::FunctionStart)) {
      // A frameless case of a switch fits too, but only a function goes on to build a frame.
      if (listing_.has(address, Listing::address_taken)) dispatches_.clear();
      return true;
    }
    std::optional<StackState> joined = flow_.disputed();
    const bool enclosed = dispatches_.size() == 1 && is_enclosed(address);
    for (const StackState& state : dispatches_) {
      if (flow_.propose({address, state}, enclosed ? Claim::SwitchCase : Claim::Fragment))
        return true;
      if (!joined) joined = flow_.disputed();
    }
    return joined && !joined->is_root() && !joined->is_lost() &&
           flow_.propose({address, *joined}, Claim::Fragment);
  }

  Listing& listing_;
  Flow& flow_;
  Address next_known_ = 0;
  std::vector<StackState> dispatches_;  // at this function's indirect jumps, latest first
};

}  // namespace

void add_inferred_rules(const UndescribedCode& input, uint64_t& steps, RuleMap& rule_map) {
  const Range range = input.code.range();
  Listing listing(input.code, input.functions);
  Flow flow(listing, steps);
  if (is_entry_stub(listing, input.program_entry)) {
    flow.propose({input.program_entry, StackState::thread_root()}, Claim::Certain);
  }
  for (Address address = range.begin; address < range.end; ++address) {
    if (!listing.has(address, Listing::function_start)) continue;
    flow.propose({address, StackState()}, Claim::Certain);
  }
  FragmentSearch search(listing, flow);
  for (int pass = 0; pass < max_fragment_passes && steps > 0 && search.pass();) ++pass;

  for (const auto& [address, state] : flow.points()) {
    const Range bytes = rule_map.view().within({address, listing.at(address)->next()});
    if (!bytes.empty()) rule_map.set(bytes, state.rule());
  }
}

}  // namespace wick::unwind::x86_64
