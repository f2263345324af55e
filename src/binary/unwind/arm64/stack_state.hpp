// What is known about a frame just before an instruction runs, and how each instruction changes it.
#pragma once

#include <cstdint>
#include <optional>

#include "unwind/arm64/instruction.hpp"

namespace wick::unwind::arm64 {

// Places count from the CFA. A new state is that of a function's first instruction.
class StackState {
 public:
  StackState() = default;
  // For a function that is entered with something pushed for it.
  explicit StackState(int32_t pushed_bytes) : sp_(-pushed_bytes) {}
  static StackState thread_root();

  bool operator==(const StackState&) const = default;

  // False if the instruction cannot follow this state in any sane function.
  [[nodiscard]] bool apply(const Instruction& one);

  // What holds on both of two paths that join. Nothing if they contradict each other.
  std::optional<StackState> meet(const StackState& other) const;

  // After a branch that was not taken.
  void pass_branch();

  // A call's rule is used while the callee runs, and so cannot rely on what that overwrites.
  std::optional<Frame> frame(bool at_call) const;
  wick_rule rule(bool at_call) const;

  // Whether all that `claimed` says is known to be so.
  bool confirms(const Frame& claimed) const;

  bool is_root() const { return root_; }
  bool is_lost() const { return !root_ && !frame(false); }
  // As on entry, which is also how a function must leave.
  bool is_empty() const { return !root_ && sp_ == 0 && holds_ra(lr); }
  bool has_saved_ra() const { return ra_slot_ != 0; }

 private:
  // The latest register that was given such a value. Prologues need no more than one.
  struct Fact {
    uint8_t holder = no_register;
    int32_t value = 0;

    bool operator==(const Fact&) const = default;
  };

  bool holds_ra(uint8_t number) const {
    return number < general_registers && (ra_holders_ >> number & 1) != 0;
  }
  bool has_frame_pointer() const { return fp_slot_ != 0 && fp_ == fp_slot_; }
  std::optional<int64_t> place_of(uint8_t number, int64_t plus = 0) const;
  void set_place(uint8_t number, std::optional<int64_t> place);
  void forget(uint32_t registers);
  bool call();
  bool transfer(const Instruction& one);
  void compute(const Instruction& one);

  std::optional<int32_t> sp_ = 0;
  std::optional<int32_t> fp_;
  Fact copy_;  // of a place
  Fact constant_;
  int32_t ra_slot_ = 0;
  int32_t fp_slot_ = 0;
  uint32_t ra_holders_ = 1U << lr;  // a bit for each register
  bool fp_intact_ = true;
  bool link_stale_ = false;  // lr is as a call left it
  bool after_syscall_ = false;
  bool probing_ = false;  // sp was just compared with copy_
  bool root_ = false;
};

}  // namespace wick::unwind::arm64
