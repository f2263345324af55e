#include "query/source.hpp"

#include <algorithm>
#include <cctype>

namespace wick::query {
namespace {

constexpr size_t max_sum_groups = 20'000;
constexpr size_t max_sum_points = 2'000'000;
constexpr size_t max_catalog_values = 10'000;
constexpr size_t max_catalog_types = 256;

void add_gaps(const Sums::Points& points, std::vector<int64_t>& gaps) {
  for (auto at = points.begin(); at != points.end() && std::next(at) != points.end(); ++at) {
    gaps.push_back(std::next(at)->first - at->first);
  }
}

int64_t median_gap(std::vector<int64_t> gaps) {
  if (gaps.empty()) return 0;
  std::ranges::sort(gaps);
  return gaps[(gaps.size() - 1) / 2];
}

}  // namespace

Labels Selector::all_labels() const {
  Labels all = labels;
  if (!service.empty()) all[std::string(service_label)] = service;
  return all;
}

bool Selector::names_request() const {
  return std::ranges::any_of(
      labels, [](const auto& label) { return is_id_label(label.first) && !label.second.empty(); });
}

SampleFilter Selector::sample_filter() const {
  std::vector<Extent> times;
  for (const TimeRange& part : parts.empty() ? std::vector{range} : parts) {
    if (is_exact) times.push_back({part.from, part.to});
  }
  return SampleFilter(all_labels(), std::move(times));
}

Result<> Sums::add(const Labels& group, std::span<const Point> points) {
  Points& known = groups_[group];
  for (const auto& [step, value] : points) {
    const size_t before = known.size();
    // Points mostly come in order.
    const auto point = known.try_emplace(known.end(), step, 0);
    points_ += known.size() - before;
    if (groups_.size() > max_sum_groups || points_ > max_sum_points ||
        __builtin_add_overflow(total_, value, &total_)) {
      return fail(ErrorKind::Invalid, "too many series; ask for a shorter range or add a label");
    }
    point->second += value;
  }
  return {};
}

int64_t Sums::at(const Labels& group, int64_t step) const {
  const auto points = groups_.find(group);
  if (points == groups_.end()) return 0;
  const auto point = points->second.find(step);
  return point == points->second.end() ? 0 : point->second;
}

std::map<Labels, int64_t> Sums::totals() const {
  std::map<Labels, int64_t> totals;
  for (const auto& [group, points] : groups_) {
    int64_t& total = totals[group];
    for (const auto& [step, value] : points) total += value;
  }
  return totals;
}

void Catalog::add(const Labels& labels, const TypeName& type) {
  if (type.is_event()) return;
  if (types.size() < max_catalog_types) types.insert(type);
  for (const auto& [key, value] : labels) {
    if (value_count < max_catalog_values) {
      value_count += values[key].insert(value).second ? 1 : 0;
    } else {
      if (values.size() < max_catalog_types) values.try_emplace(key);
      truncated = true;
    }
  }
}

void Catalog::add_keys(const std::set<std::string>& keys) {
  for (const std::string& key : keys) {
    if (!is_id_label(key) && values.size() < max_catalog_types) values.try_emplace(key);
  }
}

Result<std::set<TypeName>> ProfileSource::types(const Selector& selector) const {
  return TRY(catalog(selector)).types;
}

Result<std::set<std::string>> ProfileSource::label_keys(const Selector& selector) const {
  const Catalog found = TRY(catalog(selector));
  std::set<std::string> keys;
  for (const auto& [key, values] : found.values) keys.insert(key);
  return keys;
}

Result<> ProfileSource::windows(const Selector& /*selector*/, const VisitWindow& /*visit*/) const {
  return fail(ErrorKind::Invalid,
              "Pyroscope does not keep when each sample was taken; ask the history of the host, or "
              "a recording");
}

Selector ProfileSource::widened(Selector selector) const {
  std::erase_if(selector.labels,
                [](const auto& label) { return is_own_sample_label(label.first); });
  selector.is_exact = false;
  selector.view.reset();
  return selector;
}

Result<Sums> ProfileSource::activity(const Selector& selector, Duration step) const {
  return sums(selector, step, {std::string(host_label)});
}

Failure no_data(std::string_view reason, std::string message, Details details) {
  details["reason"] = std::string(reason);
  return Failure(Error{ErrorKind::NoData, std::move(message), 0, std::move(details)});
}

std::string describe(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key == any_span_label ? "span" : key,
                        value.empty() ? absent_value : value);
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

Selector every_service(const Selector& selector) {
  Selector all{.range = selector.range, .plan = selector.plan, .confined = selector.confined};
  if (all.confined) all.labels = only_labels(selector.labels, {std::string(project_label)});
  return all;
}

std::vector<std::string> instance_labels() {
  return {std::string(host_label), "pod"};
}

int64_t usual_gap(const Sums::Points& points) {
  std::vector<int64_t> gaps;
  add_gaps(points, gaps);
  return median_gap(std::move(gaps));
}

int64_t usual_gap(const std::map<Labels, Sums::Points>& groups) {
  std::vector<int64_t> gaps;
  for (const auto& [group, points] : groups) add_gaps(points, gaps);
  return median_gap(std::move(gaps));
}

}  // namespace wick::query
