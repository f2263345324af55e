#include "unwind/rule_map.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wick::unwind {
namespace {

constexpr uint64_t max_written_bytes = 16 * chunk_bytes;
constexpr uint16_t unknown_index = 0;
constexpr uint16_t unsupported_index = 1;

// Runs are dozens of cells long, so they are written and compared four cells at a time.
constexpr size_t cells_per_word = 4;

constexpr uint64_t word_of(uint16_t cell) {
  return cell * uint64_t{0x0001000100010001};
}

}  // namespace

// A word can be read at any cell.
RuleMap::RuleMap() : cells_(chunk_bytes + cells_per_word) {
  index_of({.kind = WICK_RULE_UNKNOWN});
  index_of({.kind = WICK_RULE_UNSUPPORTED});
}

void RuleMap::set_view(Range view, uint64_t offset) {
  view_ = view;
  view_offset_ = offset;
}

uint16_t RuleMap::index_of(const wick_rule& rule) {
  const auto bits = std::bit_cast<RuleBits>(rule);
  if (const auto found = indexes_.find(bits); found != indexes_.end()) return found->second;
  if (rules_.size() == WICK_CHUNK_MAX_RULES) return unsupported_index;
  rules_.push_back(rule);
  return indexes_[bits] = static_cast<uint16_t>(rules_.size() - 1);
}

void RuleMap::set(Range range, const wick_rule& rule) {
  range = range.within(view_);
  if (range.empty() || written_ > max_written_bytes) return;
  written_ += range.size();
  const uint16_t index = index_of(rule);
  const uint64_t word = word_of(index);
  auto cells = std::span(cells_).subspan(range.begin - view_.begin + view_offset_, range.size());
  for (; cells.size() >= cells_per_word; cells = cells.subspan(cells_per_word)) {
    std::memcpy(cells.data(), &word, sizeof(word));
  }
  std::ranges::fill(cells, index);
}

bool RuleMap::spend(uint64_t bytes) {
  written_ += bytes;
  return written_ <= max_written_bytes;
}

wick_rule RuleMap::rule_at(elf::Address address) const {
  if (!view_.contains(address)) return rules_[unknown_index];
  return rules_[cells_[address - view_.begin + view_offset_]];
}

void RuleMap::bridge(Range gap) {
  const wick_rule rule = rule_at(gap.begin - 1);
  if (rule.kind == WICK_RULE_REGISTER) set(gap, rule);
}

uint64_t RuleMap::word_at(size_t cell) const {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, cells_.data() + cell, sizeof(word));
  return word;
}

size_t RuleMap::end_of_run(size_t cell, size_t limit) const {
  const uint64_t run = word_of(cells_[cell]);
  for (; cell < limit; cell += cells_per_word) {
    const uint64_t differences = word_at(cell) ^ run;
    if (differences != 0) return std::min(limit, cell + std::countr_zero(differences) / 16);
  }
  return limit;
}

size_t RuleMap::next_unknown(size_t cell, size_t limit) const {
  static_assert(unknown_index == 0);
  for (; cell < limit; cell += cells_per_word) {
    // Only a cell of zero borrows its top bit.
    const uint64_t word = word_at(cell);
    const uint64_t zeros = (word - word_of(1)) & ~word & word_of(0x8000);
    if (zeros != 0) return std::min(limit, cell + std::countr_zero(zeros) / 16);
  }
  return limit;
}

std::vector<Range> RuleMap::gaps() const {
  std::vector<Range> gaps;
  const elf::Address origin = view_.begin - view_offset_;
  const size_t limit = view_offset_ + view_.size();
  for (size_t cell = next_unknown(view_offset_, limit); cell < limit;) {
    const size_t end = end_of_run(cell, limit);
    gaps.push_back({origin + cell, origin + end});
    cell = next_unknown(end, limit);
  }
  return gaps;
}

Chunk RuleMap::finish() const {
  Chunk chunk;
  // Numbered again, to leave out the rules that were replaced.
  std::vector<int> numbers(rules_.size(), -1);
  for (size_t cell = 0; cell < chunk_bytes; cell = end_of_run(cell, chunk_bytes)) {
    int& number = numbers[cells_[cell]];
    if (number < 0) {
      number = static_cast<int>(chunk.rules.size());
      chunk.rules.push_back(rules_[cells_[cell]]);
    }
    chunk.rows.push_back(static_cast<wick_row>(cell << 16 | number));
  }
  return chunk;
}

}  // namespace wick::unwind
