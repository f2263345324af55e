#include "history/file_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/text.hpp"

namespace wick::history {

std::optional<FileName> FileName::parse(std::string_view text) {
  const auto fields = split(text.substr(0, text.rfind('.')), '_');
  if (fields.size() != 3) return std::nullopt;
  const auto sequences = split(fields[0], '-');
  if (sequences.empty()) return std::nullopt;
  const int64_t first = parse_integer<int64_t>(sequences.front()).value_or(-1);
  const int64_t last = parse_integer<int64_t>(sequences.back()).value_or(-1);
  const int64_t start = parse_integer<int64_t>(fields[1]).value_or(-1);
  const int64_t duration = parse_integer<int64_t>(fields[2]).value_or(-1);
  if (std::min({first, start, duration}) < 0 || last < first || duration > INT64_MAX - start) {
    return std::nullopt;
  }
  const FileName name{static_cast<uint64_t>(first), WallTime(Duration(start)), Duration(duration),
                      static_cast<uint64_t>(last - first) + 1};
  return name.text() == text ? std::optional(name) : std::nullopt;
}

std::string FileName::text() const {
  const int64_t start_ns = start.time_since_epoch().count();
  if (!is_block()) return fmt::format("{:010}_{}_{}.window", sequence, start_ns, duration.count());
  return fmt::format("{:010}-{:010}_{}_{}.block", sequence, next_sequence() - 1, start_ns,
                     duration.count());
}

FileName FileName::joined_with(const FileName& next) const {
  const WallTime earliest = std::min(start, next.start);
  return {sequence, earliest, std::max(end(), next.end()) - earliest, windows + next.windows};
}

bool is_written_before(const FileName& one, const FileName& other) {
  return std::tie(one.sequence, other.windows, one.start, one.duration) <
         std::tie(other.sequence, one.windows, other.start, other.duration);
}

std::vector<FileName> without_merged(std::vector<FileName> names) {
  std::optional<FileName> block;
  std::erase_if(names, [&block](const FileName& name) {
    if (block && block->holds(name)) return true;
    if (name.is_block()) block = name;
    return false;
  });
  return names;
}

}  // namespace wick::history
