// What is known about a frame just before an instruction runs, and how each instruction changes it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "unwind/x86_64/instruction.hpp"

namespace wick::unwind::x86_64 {

// A depth counts bytes below the CFA. A new state is that of a function's first instruction.
class StackState {
 public:
  static StackState thread_root();

  // False if the instruction cannot follow this state in any sane function.
  [[nodiscard]] bool apply(const Instruction& instruction);

  wick_rule rule() const;

  // Whether a path with this state may join one with `other`.
  bool agrees_with(const StackState& other) const;

  bool is_root() const { return root_; }
  bool is_lost() const { return !root_ && rule().kind == WICK_RULE_UNKNOWN; }
  // As on entry, which is also how a function must leave.
  bool is_empty() const {
    return !root_ && depth_ == 8 && !realigned_ && ra_holder_ == no_register;
  }
  bool has_frame_pointer() const { return fp_depth_ != 0; }
  // Whether the stack is aligned as the ABI wants it for a call, if that is known.
  std::optional<bool> is_aligned() const;
  // The instruction before was the test of a loop that touches each page of a large frame.
  bool ends_probe_loop() const { return probing_; }

 private:
  struct CalleeSaved {
    int32_t slot = 0;  // the depth of the caller's value; 0 if it is not on the stack
    bool changed = false;
  };

  bool is_copy(uint8_t number) const {
    return number < general_registers && (copied_ >> number & 1);
  }
  CalleeSaved* callee_saved(uint8_t number);
  std::optional<int64_t> depth_of(const Operand& operand) const;
  std::optional<int64_t> next_depth(const Instruction& instruction) const;
  bool apply_in_root(const Instruction& instruction) const;
  bool apply_to_registers(const Instruction& instruction, std::optional<int64_t> loaded_from);
  void note_store(uint8_t number, int64_t depth);
  void note_copy(uint8_t number, int64_t depth);
  bool move_sp(std::optional<int64_t> depth);
  wick_rule cfa_rule() const;

  std::optional<int32_t> depth_ = 8;  // of rsp; empty after alloca or alignment
  int32_t fp_depth_ = 0;              // of rbp, while it points at its own saved value
  int32_t cfa_slot_ = 0;              // the depth at which a realigned frame keeps its CFA
  CalleeSaved fp_, aux_;
  std::array<int32_t, general_registers> copies_{};  // the depths of registers derived from rsp
  uint16_t copied_ = 0;                              // a bit for each of those that is valid
  uint8_t ra_holder_ = no_register;
  // GCC has aligned the stack and pushed the return address again. Depths count from that copy,
  // except that a copied register is the true CFA.
  bool realigned_ = false;
  bool after_syscall_ = false;
  bool probing_ = false;
  bool root_ = false;
};

}  // namespace wick::unwind::x86_64
