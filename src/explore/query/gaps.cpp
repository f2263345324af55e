#include "query/gaps.hpp"

#include <fmt/format.h>

#include "profile/gap_summary.hpp"

namespace wick::query {
namespace {

constexpr size_t max_kept_gaps = 16;

// One probe collects both.
ProfileType collected_as(ProfileType type) {
  return type == ProfileType::ContentionCount ? ProfileType::Contention : type;
}

}  // namespace

Gaps::Gaps(std::string service, const TypeName& type) : service_(std::move(service)) {
  if (const auto known = type.known()) type_ = collected_as(*known);
}

void Gaps::note(const Gap& gap, const Labels& labels) {
  if (gap.is_of_labels()) {
    const bool is_theirs = service_.empty() || gap.service.empty() || gap.service == service_;
    const bool matters = gap.lost == LostLabels::ServiceName
                             ? !service_.empty() || !labels.empty()
                             : labels.contains("version") || labels.contains("pod") ||
                                   labels.contains("service_git_ref");
    if (is_theirs && matters && found_.size() < max_kept_gaps) found_.insert(gap);
    return;
  }
  if (collected_as(gap.type) != type_ || (!service_.empty() && gap.service != service_)) return;
  if (found_.size() < max_kept_gaps)
    found_.insert({gap.service, collected_as(gap.type), gap.reason});
}

std::vector<std::string> Gaps::sentences(std::string_view of_types,
                                         std::string_view of_labels) const {
  std::vector<Gap> missing;
  std::vector<std::string> all;
  for (const Gap& gap : found_) {
    if (gap.is_of_labels()) {
      all.push_back(fmt::format("{}{}", of_labels, describe(gap)));
    } else {
      missing.push_back(gap);
    }
  }
  for (const std::string& each : summarise_gaps(missing))
    all.push_back(fmt::format("{}{}", of_types, each));
  return all;
}

std::vector<std::string> Gaps::warnings() const {
  return sentences("a process is left out: ", "this may read low: ");
}

std::string Gaps::explanation() const {
  return fmt::format("{}", fmt::join(sentences("", ""), "; "));
}

}  // namespace wick::query
