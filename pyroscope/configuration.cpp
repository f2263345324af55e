#include "pyroscope/configuration.hpp"

#include <fmt/format.h>

namespace wick::pyroscope {
namespace {

// The server writes one plain value on each line, and these keys only once.
std::string_view value_of(std::string_view yaml, std::string_view indent, std::string_view key) {
  const std::string start = fmt::format("\n{}{}: ", indent, key);
  const size_t found = yaml.find(start);
  if (found == yaml.npos) return {};
  yaml.remove_prefix(found + start.size());
  return yaml.substr(0, yaml.find('\n'));
}

// The server takes 0 for no limit.
std::optional<Duration> limit_of(std::string_view limits, std::string_view key) {
  const auto limit = parse_duration(value_of(limits, "    ", key));
  return limit && *limit > Duration::zero() ? std::optional(*limit) : std::nullopt;
}

}  // namespace

Configuration parse_configuration(std::string_view yaml) {
  const size_t section = yaml.find("\nlimits:\n");
  if (section == yaml.npos) return {};
  const std::string_view limits = yaml.substr(section);
  // Pyroscope 1 has no such key, and reads v2 storage only where a limit says so.
  const std::string_view storage = value_of(yaml, "", "architecture_storage");
  const bool is_v1 = storage.empty() ? value_of(limits, "    ", "enable_query_backend") != "true"
                                     : storage == "v1";
  Configuration found{true, !is_v1, limit_of(limits, "reject_older_than")};
  for (const std::string_view key :
       {"max_query_lookback", is_v1 ? "compactor_blocks_retention_period" : "retention_period"}) {
    const auto limit = limit_of(limits, key);
    if (!limit || (found.reach && *found.reach <= *limit)) continue;
    found.reach = limit;
    found.reach_setting = key;
  }
  return found;
}

}  // namespace wick::pyroscope
