// Go's functions as the rules of every processor start from them: a role, and the size of the
// frame at each instruction. One thread, one view. Limits: 8 MiB read, 256 KiB of code to decode.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "elf/go_table.hpp"
#include "unwind/code.hpp"
#include "wick/unwind_rule.h"

namespace wick::unwind {

enum class GoRole {
  Plain,
  Root,
  Injected,
  SignalHandler,
  Abandons,  // leaves its stack for good; this and the rest switch stacks
  SystemStack,
  MoreStack,
  CgoCall,
};

struct DeltaRun {
  Range range;
  int32_t delta;
};

// A function's frame as the table describes it, which ignores a stack pointer that is set outright.
struct GoLayout {
  GoRole role = GoRole::Plain;
  bool writes_sp = false;
  std::vector<DeltaRun> runs;  // at least one

  Range range() const { return {runs.front().range.begin, runs.back().range.end}; }
  int32_t delta_at(elf::Address address) const;
};

// For an instruction that runs after the function has switched stacks, in any role but MoreStack.
// `frame` is its rule as if there had been no switch. asmcgocall first has its old stack pointer in
// the register `sp_copy`, and then stores its depth at sp + `depth_slot`, which is -1 until then.
wick_rule rule_on_other_stack(GoRole role, wick_rule frame, int64_t depth_slot,
                              std::optional<uint8_t> sp_copy);

class GoFunctions {
 public:
  GoFunctions(const elf::ElfFile& file, const elf::GoTable& table);

  void for_each(Range view, const std::function<void(const GoLayout&)>& visit);

  // Good until the next read.
  Code code_at(Range range);

  // The same for a whole function, or nothing if it is too long.
  Code code_to_decode(Range function);

 private:
  const elf::ElfFile& file_;
  const elf::GoTable& table_;
  elf::PagedReader reader_;
  uint64_t decode_budget_;
};

}  // namespace wick::unwind
