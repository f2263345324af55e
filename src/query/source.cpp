#include "query/source.hpp"

#include <algorithm>
#include <cctype>

namespace wick::query {
namespace {

constexpr size_t max_sum_groups = 20'000;
constexpr size_t max_sum_points = 2'000'000;
constexpr size_t max_catalog_values = 10'000;
constexpr size_t max_catalog_types = 256;

}  // namespace

Labels Selector::all_labels() const {
  Labels all = labels;
  if (!service.empty()) all[std::string(service_label)] = service;
  return all;
}

Result<> Sums::add(const Labels& group, int64_t step, int64_t value) {
  const auto [point, added] = groups_[group].try_emplace(step, 0);
  points_ += added ? 1 : 0;
  if (groups_.size() > max_sum_groups || points_ > max_sum_points ||
      __builtin_add_overflow(total_, value, &total_)) {
    return fail(ErrorKind::Invalid, "too many series; ask for a shorter range or add a label");
  }
  point->second += value;
  return {};
}

void Catalog::add(const Labels& labels, const std::string& type) {
  if (types.size() < max_catalog_types) types.insert(type);
  for (const auto& [key, value] : labels) {
    if (value_count < max_catalog_values) {
      value_count += values[key].insert(value).second ? 1 : 0;
    } else {
      truncated = true;
    }
  }
}

tl::unexpected<Problem> no_data(std::string_view reason, std::string message, Details details) {
  details["reason"] = std::string(reason);
  return tl::unexpected(Problem({ErrorKind::NoData, std::move(message)}, std::move(details)));
}

std::string describe(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
  }
  return text;
}

bool is_label_key(std::string_view key) {
  const auto is_allowed = [](uint8_t c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  return !key.empty() && std::isdigit(static_cast<uint8_t>(key[0])) == 0 &&
         std::ranges::all_of(key, is_allowed);
}

std::string label_value(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

Labels only_labels(const Labels& labels, const std::vector<std::string>& keys) {
  Labels kept;
  for (const std::string& key : keys) {
    if (const auto found = labels.find(key); found != labels.end()) kept.insert(*found);
  }
  return kept;
}

}  // namespace wick::query
