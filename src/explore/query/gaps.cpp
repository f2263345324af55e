#include "query/gaps.hpp"

#include <fmt/format.h>

namespace wick::query {
namespace {

constexpr size_t max_kept_gaps = 16;

// One probe collects both.
std::string collected_as(std::string type) {
  return type == "contention-count" ? "contention" : std::move(type);
}

}  // namespace

std::string describe(const Gap& gap) {
  if (is_of_labels(gap)) {
    const std::string whose =
        gap.service.empty() ? "many services" : fmt::format("\"{}\"", gap.service);
    return fmt::format("samples of {} {}", whose, gap.reason);
  }
  return fmt::format("{} cannot be collected from \"{}\": {}", gap.type, gap.service, gap.reason);
}

Gaps::Gaps(std::string service, std::string type)
    : service_(std::move(service)), type_(collected_as(std::move(type))) {}

void Gaps::note(const Gap& gap, const Labels& labels) {
  if (is_of_labels(gap)) {
    const bool is_theirs = service_.empty() || gap.service.empty() || gap.service == service_;
    const bool matters = gap.type == lost_name_gap
                             ? !service_.empty() || !labels.empty()
                             : labels.contains("version") || labels.contains("pod");
    if (is_theirs && matters && found_.size() < max_kept_gaps) found_.insert(gap);
    return;
  }
  if (collected_as(gap.type) != type_ || (!service_.empty() && gap.service != service_)) return;
  if (found_.size() < max_kept_gaps) found_.insert({gap.service, type_, gap.reason});
}

std::vector<std::string> Gaps::warnings() const {
  std::vector<std::string> sentences;
  sentences.reserve(found_.size());
  for (const Gap& gap : found_) {
    sentences.push_back((is_of_labels(gap) ? "this may read low: " : "a process is left out: ") +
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
