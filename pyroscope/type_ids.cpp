#include "pyroscope/type_ids.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/pprof_types.hpp"

namespace wick::pyroscope {

std::string type_id_of(const Profile& profile) {
  auto [sample, period] = formats::pprof_names(profile);
  std::string_view name = sample.type;
  if (name == "cpu") name = "process_cpu";
  if (period.type == "space") name = "memory";
  if (period.type == "contentions") name = "mutex";
  // As Pyroscope's Java SDK and Alloy send these two.
  if (name == "wall") period.type = "cpu";
  if (name == "offcpu") period = {};
  return fmt::format("{}:{}:{}:{}:{}", name, sample.type, sample.unit, period.type, period.unit);
}

std::string helper_id(std::string_view level_id, const Helper& helper) {
  auto parts = split(level_id, ':');
  parts.resize(5);
  parts[1] = helper.type;
  parts[2] = helper.unit;
  return fmt::format("{}", fmt::join(parts, ":"));
}

bool is_helper(std::string_view id) {
  const auto parts = split(id, ':');
  return parts.size() > 1 && (parts[1] == weighted_helper.type || parts[1] == window_helper.type);
}

ValueType type_of(std::string_view id) {
  const auto parts = split(id, ':');
  // Only the standard type is "cpu", so that another one is never added to it.
  if (parts.size() < 3 || (parts[1] == "cpu" && id != cpu_type_id)) return {TypeName(id), ""};
  return {formats::type_named(parts[1]), std::string(parts[2]), 0,
          parts[1] == formats::goroutine_type};
}

}  // namespace wick::pyroscope
