#include "profile/window.hpp"

#include <fmt/core.h>

namespace wick {

std::optional<Gap> Gap::about(std::string service, std::string_view subject, std::string reason) {
  const auto type = profile_type_named(subject);
  Gap gap{std::move(service), type.value_or(ProfileType::Cpu), std::move(reason)};
  if (type) return gap;
  for (const LostLabels lost : {LostLabels::ServiceName, LostLabels::VersionAndPod}) {
    gap.lost = lost;
    if (gap.subject() == subject) return gap;
  }
  return std::nullopt;
}

std::string_view Gap::subject() const {
  if (!is_of_labels()) return facts_of(type).name;
  return lost == LostLabels::ServiceName ? "service_name" : "version,pod";
}

std::string describe(const Gap& gap) {
  if (gap.is_of_labels()) {
    const std::string whose =
        gap.service.empty() ? "many services" : fmt::format("\"{}\"", gap.service);
    return fmt::format("samples of {} {}", whose, gap.reason);
  }
  return fmt::format("{} cannot be collected from \"{}\": {}", gap.subject(), gap.service,
                     gap.reason);
}

}  // namespace wick
