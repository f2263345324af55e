#include "profile/gap_summary.hpp"

#include <fmt/format.h>

namespace wick {

std::vector<std::string> summarise_gaps(std::span<const Gap> gaps) {
  constexpr size_t most_named_services = 2;
  struct Affected {
    std::set<std::string_view> types;
    std::set<std::string> services;
  };
  std::map<std::string_view, Affected> by_reason;
  for (const Gap& gap : gaps) {
    by_reason[gap.reason].types.insert(gap.subject());
    by_reason[gap.reason].services.insert(fmt::format("\"{}\"", gap.service));
  }
  std::vector<std::string> sentences;
  for (auto& [reason, affected] : by_reason) {
    if (affected.services.size() > most_named_services) affected.services = {"several services"};
    sentences.push_back(fmt::format("{} cannot be collected from {}: {}",
                                    fmt::join(affected.types, " and "),
                                    fmt::join(affected.services, " and "), reason));
  }
  return sentences;
}

}  // namespace wick
