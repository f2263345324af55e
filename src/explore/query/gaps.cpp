#include "query/gaps.hpp"

#include <fmt/format.h>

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
                             : labels.contains("version") || labels.contains("pod");
    if (is_theirs && matters && found_.size() < max_kept_gaps) found_.insert(gap);
    return;
  }
  if (collected_as(gap.type) != type_ || (!service_.empty() && gap.service != service_)) return;
  if (found_.size() < max_kept_gaps)
    found_.insert({gap.service, collected_as(gap.type), gap.reason});
}

std::vector<std::string> Gaps::warnings() const {
  std::vector<std::string> sentences;
  sentences.reserve(found_.size());
  for (const Gap& gap : found_) {
    sentences.push_back((gap.is_of_labels() ? "this may read low: " : "a process is left out: ") +
                        describe(gap));
  }
  return sentences;
}

std::string Gaps::explanation() const {
  std::string text;
  for (const Gap& gap : found_) text += (text.empty() ? "" : "; ") + describe(gap);
  return text;
}

}  // namespace wick::query
