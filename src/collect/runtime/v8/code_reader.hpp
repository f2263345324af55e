// Finds the machine code at an address, and reads its lines and inlined functions. A closure points
// only to its newest code, so the search goes back from the address to the code's header.
// The collector's thread. Limits: 1 MiB of code and 1,024 inlined calls.
#pragma once

#include <deque>
#include <optional>

#include "runtime/v8/functions.hpp"
#include "runtime/v8/maglev.hpp"

namespace wick::runtime::v8 {

class CodeReader {
 public:
  CodeReader(const Heap& heap, Functions& functions)
      : heap_(heap), v8_(heap.metadata()), functions_(functions) {}

  // The Code object whose instructions start there now, or 0.
  Value starting_at(uint64_t start) const;

  // For V8 10, whose regular expressions do not mark their frames.
  bool is_regexp(uint64_t address);

  // Nothing unless the code at the address is that of `function`, which is at `shared`.
  std::optional<Code> read(uint64_t address, Value shared, const Function& function);

 private:
  std::optional<Code> locate(uint64_t address) const;
  bool read_baseline(Code& code, Value shared, const Function& function) const;
  bool read_optimised(Code& code, Value shared, const Function& function, bool is_maglev);
  std::vector<DeoptimizationPoint> read_points(const Code& code, std::span<const Value> data) const;
  void add_points(Code& code, std::span<const Value> data,
                  std::span<const Function* const> functions) const;
  void add_deoptimization_exits(Code& code, std::span<const Value> data) const;

  const Heap& heap_;
  const Metadata& v8_;
  Functions& functions_;
  std::deque<Code> regexps_;  // the newest first
};

}  // namespace wick::runtime::v8
