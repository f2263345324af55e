// Carries a stack state along control flow, and keeps the result only where it is consistent.
// docs/internals/inferred-rules.md explains the method.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "unwind/x86_64/listing.hpp"
#include "unwind/x86_64/stack_state.hpp"

namespace wick::unwind::x86_64 {

class Flow {
 public:
  // Why a state is proposed for an address, which decides how much proof it needs.
  enum class Claim {
    Certain,
    FunctionStart,  // proved by a frame that the code builds, or as Fragment
    SwitchCase,     // inside the function that has this state at an indirect jump
    AfterCall,      // proved by a loop back to it, or as Fragment
    Fragment,       // proved by a return, or by joining known code
  };

  struct Point {
    elf::Address address = 0;
    StackState state;
  };

  Flow(Listing& listing, uint64_t& steps);

  // Whether the claim held. If not, nothing has changed.
  bool propose(const Point& start, Claim claim);

  // The state of the known code that the last proposal disagreed with.
  const std::optional<StackState>& disputed() const { return disputed_; }

  const StackState* state_at(elf::Address address) const;
  const std::deque<Point>& points() const { return points_; }

 private:
  struct Resumption {
    Point point;
    bool was_aligned = false;
  };

  bool attempt(const Point& start, Claim claim);
  bool walk(const Resumption& from);
  bool follow(Point point, bool was_aligned);
  bool arrive(const Point& point);
  bool pass_call(const Instruction& call, const StackState& before, const Point& after,
                 bool was_aligned);
  void undo(size_t size);

  Listing& listing_;
  uint64_t& steps_;
  std::deque<Point> points_;
  std::vector<uint32_t> numbers_;  // for each byte, an index into points_ plus 1

  std::vector<Point> branches_;
  std::vector<Resumption> resumptions_;
  std::vector<Point> doubtful_;  // after a call, but with signs of being reached another way
  std::optional<StackState> disputed_;

  // Of the attempt under way.
  Claim claim_ = Claim::Certain;
  elf::Address start_ = 0;
  size_t first_point_ = 0;
  bool first_walk_ = false;
  bool proved_ = false;
  bool returned_ = false;
};

}  // namespace wick::unwind::x86_64
