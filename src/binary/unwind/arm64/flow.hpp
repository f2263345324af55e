// Carries a stack state along control flow, and keeps the result only where it is consistent.
// docs/internals/inferred-rules.md explains the method.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "unwind/arm64/stack_state.hpp"

namespace wick::unwind::arm64 {

class Flow {
 public:
  enum class Verdict {
    Contradicted,
    Possible,
    Proved,  // it saves its return address, returns, or joins known code
  };

  struct Point {
    elf::Address address = 0;
    StackState state;
  };

  // Takes one from `steps` for each instruction that it follows, and stops when none is left.
  Flow(const Code& code, uint64_t& steps);

  // Whole instructions only.
  Range range() const { return range_; }
  Instruction at(elf::Address address) const { return decode(code_, address); }

  void mark_function(elf::Address address);
  bool starts_function(elf::Address address) const;

  // With a verdict below `least`, nothing has changed.
  Verdict propose(const Point& start, Verdict least);

  // The state of the known code that the last proposal disagreed with.
  const std::optional<StackState>& disputed() const { return disputed_; }

  const StackState* state_at(elf::Address address) const;

  // WICK_RULE_UNKNOWN where there is no state.
  wick_rule rule_at(elf::Address address) const;

 private:
  struct Cell {
    StackState state;
    uint32_t proposal = 0;  // the one that first reached it, or 0
    bool starts_function = false;
  };
  struct Change {
    size_t index;
    Cell before;
  };

  std::optional<size_t> index_of(elf::Address address) const;
  bool walk(const Point& from);
  bool follow(Point point);
  void undo(size_t changes);

  Code code_;
  Range range_;
  uint64_t& steps_;
  std::vector<Cell> cells_;

  // Of the proposal under way.
  uint32_t proposal_ = 0;
  std::vector<Change> changes_;
  std::vector<Point> branches_;
  std::vector<Point> resumptions_;
  std::optional<StackState> disputed_;
  bool proved_ = false;
};

}  // namespace wick::unwind::arm64
