#include "agent/memory_ceiling.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace wick::agent {
namespace {

constexpr size_t shallow_depth = 32;
constexpr size_t max_window_bytes = 8 << 20;
constexpr Duration calm_before_more_detail = std::chrono::minutes(1);

}  // namespace

MemoryCeiling::Level MemoryCeiling::level_for(uint64_t used) const {
  return used >= limit_ / 4 * 3 ? Shallow : used >= limit_ / 8 * 5 ? NoLines : Full;
}

bool MemoryCeiling::is_near(uint64_t used) const {
  return level_for(used) != Full;
}

std::optional<Finding> MemoryCeiling::review(uint64_t used, SteadyTime now) {
  const Level before = level_;
  level_ = std::max(level_, level_for(used));
  if (level_for(used + limit_ / 16) >= level_) {
    crowded_at_ = now;
  } else if (now - crowded_at_ >= calm_before_more_detail) {
    level_ = static_cast<Level>(level_ - 1);
    crowded_at_ = now;
  }
  if (level_ == before) return std::nullopt;
  if (level_ == Full)
    return Finding{Severity::Ok, "memory", "profiles have their full detail again"};
  return Finding{
      Severity::Warning, "memory",
      fmt::format(
          "near the memory limit, with {} of {} MiB: native frames lose their lines and "
          "inlined calls{}",
          used >> 20, limit_ >> 20,
          level_ == Shallow ? fmt::format(", and stacks all but {} frames", shallow_depth) : ""),
      "Raise --memory-limit, lower --rate, or profile fewer processes."};
}

Detail MemoryCeiling::detail() const {
  return {.source_lines = level_ == Full,
          .max_depth = level_ == Shallow ? shallow_depth : SIZE_MAX,
          .window_bytes = std::min<size_t>(limit_ / 32, max_window_bytes) >> level_,
          .worker_bytes = limit_ / 8 * (3 - level_)};
}

}  // namespace wick::agent
