#include "runtime/v8/maglev.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/v8/code.h"

namespace wick::runtime::v8 {
namespace {

// reloc-info.cc writes backwards, so the exits, which come last, start the table. Each has four
// records, here in the order of memory: its number, its reason, its inlining and its character.
constexpr size_t exit_record_bytes = 21;
enum ExitField { Number = 0, InliningId = 9, Character = 15 };

// maglev-safepoint-table.h.
constexpr size_t safepoint_sizes = 4;

uint32_t little_endian(std::string_view bytes, size_t at, size_t size) {
  uint32_t value = 0;
  if (size <= sizeof value && at + size <= bytes.size()) std::memcpy(&value, &bytes[at], size);
  return value;
}

std::vector<SourcePosition> exit_positions(const MaglevCode& code) {
  if (code.relocations.size() / exit_record_bytes < code.exit_count) return {};
  std::vector<SourcePosition> positions(code.exit_count);
  for (size_t i = 0; i < positions.size(); ++i) {
    const auto field = [&](ExitField offset) {
      const size_t at = (positions.size() - 1 - i) * exit_record_bytes + offset;
      return static_cast<int32_t>(__builtin_bswap32(little_endian(code.relocations, at, 4)));
    };
    if (std::cmp_not_equal(field(Number), i) || field(InliningId) < not_inlined) return {};
    positions[i] = {field(Character), field(InliningId)};
  }
  return positions;
}

// Gives `add` the return address of each call, and the exit that it has.
void find_calls(std::string_view table, size_t first_entry, const auto& add) {
  const uint32_t sizes = little_endian(table, safepoint_sizes, 4);
  if (sizes % 2 == 0) return;
  const size_t registers = sizes >> 1 & 7;
  const size_t pc = sizes >> 4 & 7;
  const size_t number = sizes >> 7 & 7;
  const size_t stride = pc + number + pc + 1 + registers;
  size_t at = first_entry;
  for (uint32_t left = little_endian(table, 0, 4); left > 0 && at < table.size(); --left) {
    // The exit is stored plus 1.
    add(little_endian(table, at, pc), little_endian(table, at + pc + number, pc) - 1);
    at += stride;
  }
}

struct Loop {
  int64_t first, last;
};

// A loop that starts and ends with points in one function is that function's, up to its edges.
void extend_to_loops(std::vector<DeoptimizationPoint>& points, const std::vector<Loop>& loops) {
  std::vector<DeoptimizationPoint> edges;
  for (const Loop& loop : loops) {
    const auto from =
        std::ranges::lower_bound(points, loop.first, {}, &DeoptimizationPoint::offset);
    const auto to = std::ranges::upper_bound(points, loop.last, {}, &DeoptimizationPoint::offset);
    if (from >= to || from->position.inlining != to[-1].position.inlining) continue;
    edges.push_back({loop.first, from->exit, from->position});
    edges.push_back({loop.last, to[-1].exit, to[-1].position});
  }
  points.insert(points.end(), edges.begin(), edges.end());
  std::ranges::stable_sort(points, {}, &DeoptimizationPoint::offset);
}

}  // namespace

std::vector<DeoptimizationPoint> find_deoptimization_points(const MaglevCode& code) {
  const std::vector<SourcePosition> positions = exit_positions(code);
  std::vector<DeoptimizationPoint> points;
  const auto add = [&](uint32_t end, uint32_t exit) {
    const uint32_t distance = exit - code.exits_start;
    const uint32_t number = distance / WICK_V8_DEOPTIMIZATION_EXIT_BYTES;
    if (distance % WICK_V8_DEOPTIMIZATION_EXIT_BYTES == 0 && number < positions.size()) {
      points.push_back({int64_t{end} - 1, number, positions[number]});
    }
  };
  find_calls(code.safepoints, code.safepoints_header, add);
  std::vector<Loop> loops;
  const std::string_view body = code.instructions.substr(0, code.exits_start);
  for (uint32_t end = sizeof(uint64_t); end <= body.size(); ++end) {
    uint64_t last_bytes = 0;
    std::memcpy(&last_bytes, &body[end - sizeof last_bytes], sizeof last_bytes);
    if (const uint64_t target = wick_v8_branch_target(last_bytes, end)) add(end, target);
    const uint64_t head = wick_v8_loop_head(last_bytes, little_endian(body, end, 4), end);
    if (head > 0 && head < end) loops.push_back({static_cast<int64_t>(head), end - 1});
  }
  // A call whose code is thrown away returns to the start of its exit.
  for (uint32_t i = 0; i < positions.size(); ++i) {
    const uint32_t exit = code.exits_start + i * WICK_V8_DEOPTIMIZATION_EXIT_BYTES;
    add(exit, exit);
  }
  std::ranges::sort(points, {}, &DeoptimizationPoint::offset);
  extend_to_loops(points, loops);
  return points;
}

}  // namespace wick::runtime::v8
