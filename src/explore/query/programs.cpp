#include "query/programs.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "profile/own_code.hpp"
#include "query/source.hpp"

namespace wick::query {
namespace {

constexpr size_t max_programs = 20'000;
constexpr size_t max_shared_packages = 1000;

}  // namespace

void keep_shared_labels(Labels& shared, const Labels& more) {
  const std::string listed =
      label_value(shared, own_code_label) + "," + label_value(more, own_code_label);
  std::erase_if(shared, [&](const auto& label) {
    const auto theirs = more.find(label.first);
    return theirs == more.end() || theirs->second != label.second;
  });
  if (listed.size() == 1 || shared.contains(own_code_label)) return;
  std::set<std::string_view> packages;
  for (const std::string_view package : split(listed, ',')) {
    if (!package.empty() && packages.size() < max_shared_packages) packages.insert(package);
  }
  shared.emplace(own_code_label, fmt::format("{}", fmt::join(packages, ",")));
}

std::vector<std::string> Programs::keys() {
  return {std::string(service_label), std::string(version_label), std::string(own_code_label)};
}

void Programs::note(const Labels& series) {
  Labels labels = only_labels(series, keys());
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  for (const std::string& service : {std::string(), label_value(labels, service_label)}) {
    if (by_service_.size() == max_programs && !by_service_.contains(service)) continue;
    const auto [known, is_new] = by_service_.try_emplace(service, labels);
    if (!is_new) keep_shared_labels(known->second, labels);
  }
}

Labels Programs::labels_of(const std::string& service, Labels known) const {
  if (const auto found = by_service_.find(service); found != by_service_.end()) {
    for (const auto& [key, value] : found->second) {
      // The newest services may be missing from a survey of all.
      if (key != service_label) known.emplace(key, value);
    }
  }
  if (!service.empty()) known.emplace(service_label, service);
  return known;
}

}  // namespace wick::query
