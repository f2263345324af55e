// One chunk while it is built: a rule for each byte, which several sources fill in turn.
// One thread. Takes 128 KiB plus its rules, and ignores what is set after 16 times its size.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <vector>

#include "base/hash.hpp"
#include "unwind/chunk.hpp"
#include "unwind/code.hpp"

namespace wick::unwind {

constexpr uint64_t chunk_bytes = uint64_t{1} << WICK_CHUNK_BITS;

class RuleMap {
 public:
  RuleMap();

  // From now on addresses mean `view`, which starts `offset` bytes into the chunk and fits in it.
  void set_view(Range view, uint64_t offset);
  Range view() const { return view_; }

  // Replaces the rule of the part of `range` that is in view.
  void set(Range range, const wick_rule& rule);

  // Charges for looking at `bytes` of code as if their rules were set. False once no more can be.
  bool spend(uint64_t bytes);

  // WICK_RULE_UNKNOWN out of view.
  wick_rule rule_at(elf::Address address) const;

  // Gives `gap` the rule of the byte before it, which saves a row or two for each function.
  void bridge(Range gap);

  // The parts of the view that have no rule yet, in order.
  std::vector<Range> gaps() const;

  Chunk finish() const;

 private:
  using RuleBits = std::array<uint64_t, 2>;

  uint16_t index_of(const wick_rule& rule);
  uint64_t word_at(size_t cell) const;
  size_t end_of_run(size_t cell, size_t limit) const;
  size_t next_unknown(size_t cell, size_t limit) const;

  Range view_;
  uint64_t view_offset_ = 0;
  uint64_t written_ = 0;
  std::vector<uint16_t> cells_;
  std::vector<wick_rule> rules_;
  tsl::robin_map<RuleBits, uint16_t, BytesHash> indexes_;
};

}  // namespace wick::unwind
