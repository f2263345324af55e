#include "history/merge_plan.hpp"

#include <algorithm>

namespace wick::history {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_merged_files = 60;
constexpr uint64_t max_merged_bytes = 16 << 20;
constexpr uint64_t max_block_windows = 4096;
constexpr Duration short_block = 15min;
constexpr Duration long_block = 1h;
constexpr int least_blocks_in_history = 16;

struct Bounds {
  Duration span;
  uint64_t bytes = 0;
  uint64_t windows = 0;

  bool admit(const FileName& name, uint64_t size) const {
    return name.duration <= span && size <= bytes && name.windows <= windows;
  }
  Bounds half() const { return {span / 2, bytes / 2, windows / 2}; }
};

Bounds bounds_for(const FileName& source, const Limits& limits) {
  // Windows are a little longer than the interval when the clock is slewed.
  const Duration span = (source.is_block() ? long_block : short_block) + 1s;
  return {std::min(span, limits.max_age / least_blocks_in_history),
          std::min(max_merged_bytes, limits.max_bytes / least_blocks_in_history),
          max_block_windows};
}

}  // namespace

std::vector<FileName> plan_merge(std::span<const StoredFile> files, const Limits& limits) {
  uint64_t unmerged = 0;
  for (const StoredFile& file : files) unmerged += file.name.is_block() ? 0 : file.size;
  const bool is_crowded = unmerged > limits.max_bytes / 4;
  const auto can_merge = [&](const StoredFile& file) {
    return !file.is_unreadable && bounds_for(file.name, limits).half().admit(file.name, file.size);
  };

  for (size_t end = 0; end < files.size();) {
    const size_t begin = end++;
    if (!can_merge(files[begin])) continue;
    const bool of_blocks = files[begin].name.is_block();
    const Bounds bounds = bounds_for(files[begin].name, limits);
    FileName block = files[begin].name;
    uint64_t size = files[begin].size;
    for (; end < files.size() && end - begin < max_merged_files; ++end) {
      const StoredFile& next = files[end];
      if (!can_merge(next) || next.name.is_block() != of_blocks ||
          next.name.sequence != block.next_sequence() ||
          !bounds.admit(block.joined_with(next.name), size + next.size)) {
        break;
      }
      block = block.joined_with(next.name);
      size += next.size;
    }
    const auto run = files.subspan(begin, end - begin);
    // Windows after a run of blocks will themselves become a block that could join it.
    const bool may_grow = end == files.size() || (of_blocks && !files[end].name.is_block());
    const bool is_full =
        run.size() == max_merged_files || block.duration + run.back().name.duration > bounds.span;
    const bool waits = !of_blocks && !is_crowded && std::ranges::any_of(run, &StoredFile::is_due);
    if (run.size() < 2 || (may_grow && !is_full) || waits) continue;
    std::vector<FileName> sources;
    for (const StoredFile& file : run) sources.push_back(file.name);
    return sources;
  }
  return {};
}

}  // namespace wick::history
