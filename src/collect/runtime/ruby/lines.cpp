#include "runtime/ruby/lines.hpp"

#include <array>
#include <bit>

namespace wick::runtime::ruby {
namespace {

struct LineTable {
  uint64_t entries, positions;
  uint32_t count, unused;
  uint64_t ranks;
};
constexpr uint64_t line_entry_bytes = 12;

// The first ranks are written out, nine to a word. Each later 512 instructions have a block.
constexpr uint64_t plain_ranks = 54;
struct RankBlock {
  uint32_t before, unused;
  uint64_t word_ranks;
  std::array<uint64_t, 8> starts;  // a bit for each instruction at which an entry starts
};

// How many entries start at or before the instruction.
uint64_t rank_of(const Memory& memory, uint64_t ranks, uint64_t instruction) {
  if (instruction < plain_ranks)
    return memory.word(ranks + instruction / 9 * 8) >> instruction % 9 * 7 & 0x7f;
  const uint64_t rest = instruction - plain_ranks;
  const auto block =
      memory.read<RankBlock>(ranks + plain_ranks / 9 * 8 + rest / 512 * sizeof(RankBlock));
  if (!block) return 0;
  uint64_t rank = block->before;
  const uint64_t last = rest % 512 / 64;
  for (uint64_t i = 0; i <= last; ++i) {
    rank += std::popcount(block->starts.at(i) << (i == last ? 63 - rest % 64 : 0));
  }
  return rank;
}

}  // namespace

uint32_t line_at(const Memory& memory, uint64_t lines, uint32_t instruction) {
  const auto table = memory.read<LineTable>(lines);
  if (!table) return 0;
  const uint64_t rank = table->count == 1 ? 1 : rank_of(memory, table->ranks, instruction);
  if (rank == 0 || rank > table->count) return 0;
  return std::max(0,
                  memory.read<int32_t>(table->entries + (rank - 1) * line_entry_bytes).value_or(0));
}

}  // namespace wick::runtime::ruby
