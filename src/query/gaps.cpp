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
  return fmt::format("{} cannot be collected from \"{}\": {}", gap.type, gap.service, gap.reason);
}

Gaps::Gaps(std::string service, std::string type)
    : service_(std::move(service)), type_(collected_as(std::move(type))) {}

void Gaps::note(const Gap& gap) {
  if (collected_as(gap.type) != type_ || (!service_.empty() && gap.service != service_)) return;
  if (found_.size() < max_kept_gaps) found_.insert({gap.service, type_, gap.reason});
}

std::vector<std::string> Gaps::warnings() const {
  std::vector<std::string> sentences;
  sentences.reserve(found_.size());
  for (const Gap& gap : found_) sentences.push_back("a process is left out: " + describe(gap));
  return sentences;
}

std::string Gaps::explanation() const {
  std::string text;
  for (const Gap& gap : found_) text += (text.empty() ? "" : "; ") + describe(gap);
  return text;
}

}  // namespace wick::query
