#include "query/pyroscope_source.hpp"

#include <algorithm>

#include "profile/types.hpp"
#include "pyroscope/selector.hpp"
#include "query/absence.hpp"
#include "query/period.hpp"
#include "query/producers.hpp"
#include "query/pyroscope_span.hpp"
#include "query/pyroscope_stacks.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;
using pyroscope::Querier;
using pyroscope::Span;

constexpr size_t max_type_ids = 16;
constexpr size_t max_label_keys = 256;
constexpr size_t few_services = 8;
constexpr size_t many_services = 256;

Span span_of(const TimeRange& range) {
  return Span::of(range.from, range.to);
}

Result<> visit_label_sets(Querier& querier, const Labels& labels, const TimeRange& range,
                          const Querier::VisitLabels& visit, std::string_view type_id = {}) {
  return querier.label_sets(TRY(querier.scopes(type_id, labels, span_of(range))), {}, visit);
}

// With no service it visits those of every service, which takes one request and not one for each.
Result<> visit_types(Querier& querier, const Selector& selector,
                     const Querier::VisitLabels& visit) {
  const Span span = span_of(selector.range);
  if (!selector.service.empty()) {
    return querier.label_sets(TRY(querier.scopes({}, selector.all_labels(), span)),
                              {std::string(pyroscope::type_id_label)}, visit);
  }
  for (const Labels& pair : *TRY(querier.services(span))) TRY(visit(pair));
  return {};
}

// The server's ids for the selector's type. Producers name all but CPU in their own ways.
Result<std::set<std::string>> type_ids(Querier& querier, const Selector& selector) {
  if (selector.type_or_cpu() == ProfileType::Cpu)
    return std::set{std::string(pyroscope::cpu_type_id)};
  std::set<std::string> ids;
  const auto note = [&](const Labels& labels) {
    const std::string id = label_value(labels, pyroscope::type_id_label);
    if (pyroscope::type_of(id).type == selector.type && ids.size() < max_type_ids) ids.insert(id);
    return Result<>();
  };
  TRY(visit_types(querier, selector, note));
  // Go's block profile has the waits of its mutex profile again.
  if (std::ranges::any_of(ids, [](const std::string& id) { return id.starts_with("mutex:"); })) {
    std::erase_if(ids, [](const std::string& id) { return id.starts_with("block:"); });
  }
  return ids;
}

std::string id_for(const std::string& id, Reading reading) {
  if (reading == Reading::Values) return id;
  return pyroscope::helper_id(
      id, reading == Reading::Weighted ? pyroscope::weighted_helper : pyroscope::window_helper);
}

// Passes on each label set without the server's own labels, and with Wick's name for its type.
Querier::VisitLabels as_kinds(std::function<void(const Labels&, const TypeName&)> visit) {
  return [visit = std::move(visit)](Labels labels) {
    const std::string id = label_value(labels, pyroscope::type_id_label);
    if (pyroscope::is_helper(id)) return Result<>();
    const ValueType measured = pyroscope::type_of(id);
    std::erase_if(labels, [](const auto& label) { return label.first.starts_with("__"); });
    visit(labels, measured.type);
    return Result<>();
  };
}

// Tells `absence` of the services in reach, and of the labels of the one that was asked for.
Result<> survey_kinds(Querier& querier, const Selector& held, Absence& absence) {
  const auto note = as_kinds(std::bind_front(&Absence::note_kind, &absence));
  if (held.confined) {
    return visit_label_sets(querier, only_labels(held.labels, {std::string(project_label)}),
                            held.range, note);
  }
  for (const Labels& pair : *TRY(querier.services(span_of(held.range)))) TRY(note(pair));
  if (held.labels.empty()) return {};
  if (!held.service.empty()) {
    return visit_label_sets(querier, {{std::string(service_label), held.service}}, held.range,
                            note);
  }
  return visit_label_sets(querier, {},
                          {std::max(held.range.from, held.range.to - 1h), held.range.to}, note);
}

// How far back the server reads, as far as it says.
std::optional<Duration> reach_of(const pyroscope::Configuration& configuration) {
  return configuration.is_known ? configuration.reach : pyroscope::limits::query_lookback;
}

// What a query's points show besides their sums.
class Observations {
 public:
  explicit Observations(const Selector& selector) : selector_(selector) {}

  // Adds the label by which to tell producers apart, where the groups keep services apart anyway.
  std::vector<std::string> grouping(std::vector<std::string> group_by) const {
    const auto has = [&](std::string_view key) { return std::ranges::count(group_by, key) > 0; };
    if ((!selector_.service.empty() || has(service_label)) && !has(pyroscope::producer_label)) {
      group_by.emplace_back(pyroscope::producer_label);
    }
    return group_by;
  }

  void note(const Labels& group, Span span) {
    earliest_ = std::min(earliest_, span.from);
    producers_.note(
        selector_.service.empty() ? label_value(group, service_label) : selector_.service, group,
        span.from);
  }

  std::vector<std::string> warnings(Querier& querier) const {
    std::vector<std::string> found = producers_.warnings();
    if (earliest_ == span_of(selector_.range).from) return found;
    const pyroscope::Configuration& configuration = querier.configuration();
    const auto reach = reach_of(configuration);
    if (!reach) return found;
    const WallTime limit = wall_now() - *reach;
    // Older samples show that this tenant has a limit of its own.
    const Duration margin = selector_.range.length() / 25 + 1min;
    if (selector_.range.from >= limit - 1min || earliest_ < span_of({limit - margin, limit}).from)
      return found;
    found.push_back(
        configuration.is_known
            ? fmt::format("samples before {} are left out, because Pyroscope's {} is {}",
                          format_utc(limit), configuration.reach_setting, format_duration(*reach))
            : "Pyroscope leaves out what is older than its max_query_lookback, 7 days by default");
    return found;
  }

 private:
  const Selector& selector_;
  Producers producers_;
  int64_t earliest_ = INT64_MAX;
};

// One cheap request for a service, and one for all: the newest pushes matter little here.
Result<> survey(Querier& querier, const Selector& selector, const std::string& type_id,
                Observations* observations, pyroscope::Volume* volume, Programs& programs) {
  const Span span = span_of(selector.range);
  const pyroscope::PointsQuery query{type_id, Observations(selector).grouping(Programs::keys()),
                                     span.from, span.length()};
  std::vector<std::pair<std::string, Span>> places;
  Profile sums;
  TRY(querier.points(query, {{pyroscope::selector_text(selector.all_labels()), span}},
                     [&](const Labels& group, Span at, int64_t sum) {
                       if (observations != nullptr) observations->note(group, at);
                       programs.note(group);
                       places.emplace_back(label_value(group, service_label), at);
                       sums.samples.push_back({.value = sum});
                       return Result<>();
                     }));
  if (volume == nullptr || places.empty()) return {};
  const auto period = static_cast<double>(infer_periods(sums).shortest);
  for (size_t at = 0; at < places.size(); ++at) {
    volume->add(places[at].first, places[at].second,
                static_cast<double>(sums.samples[at].value) / period);
  }
  return {};
}

}  // namespace

std::unique_ptr<ProfileSource> PyroscopeSource::for_query(Abandoned is_abandoned) const {
  return std::make_unique<PyroscopeSource>(options_, std::move(is_abandoned));
}

Result<Querier*> PyroscopeSource::connect() const {
  if (!querier_) querier_.emplace(TRY(pyroscope::Connection::open(options_, is_abandoned_)));
  return &*querier_;
}

Result<Selected> PyroscopeSource::select(const Selector& selector) const {
  Querier& querier = *TRY(connect());
  if (selector.names_request())
    return read_span(querier, selector, TRY(type_ids(querier, widened(selector))));
  const bool is_cpu = selector.type_or_cpu() == ProfileType::Cpu;
  Observations observations(selector);
  pyroscope::Volume volume;
  Programs programs;
  // Only CPU time tells how many samples made it. Where there are many, other types have many too.
  if (is_cpu || selector.range.length() > 1h) {
    TRY(survey(querier, selector, std::string(pyroscope::cpu_type_id),
               is_cpu ? &observations : nullptr, &volume, programs));
  }
  std::vector<StackQuery> queries;
  for (const std::string& id : TRY(type_ids(querier, selector))) {
    // A level's sums have been read already, and may have narrowed it to one program.
    const bool is_level = selector.type_or_cpu().is_level();
    if (!is_cpu && !(is_level && selector.labels.contains(version_label)))
      TRY(survey(querier, selector, id, is_level ? nullptr : &observations, nullptr, programs));
    StackQuery& query = queries.emplace_back(StackQuery{id_for(id, selector.reading)});
    if (query.type_id != id) query.unit = pyroscope::type_of(id).unit;
    for (pyroscope::Scope scope :
         TRY(querier.scopes(query.type_id, selector.all_labels(), span_of(selector.range),
                            selector.views_services()))) {
      const Span whole = scope.span;
      for (const TimeRange& part :
           selector.parts.empty() ? std::vector{selector.range} : selector.parts) {
        scope.span = {std::max(whole.from, span_of(part).from),
                      std::min(whole.to, span_of(part).to)};
        if (scope.span.length() > 0) query.scopes.push_back(scope);
      }
    }
  }
  std::optional<Selected> selected = TRY(read_stacks(querier, selector, queries, volume, programs));
  if (!selected) return explain_absence(selector);
  if (!selector.type_or_cpu().is_level()) {
    std::ranges::copy(observations.warnings(querier),
                      std::back_inserter(selected->metadata.warnings));
  }
  return std::move(*selected);
}

Result<Sums> PyroscopeSource::sums(const Selector& selector, Duration step,
                                   const std::vector<std::string>& group_by) const {
  if (selector.names_request() || std::ranges::any_of(group_by, is_id_label)) return refuse_ids();
  Querier& querier = *TRY(connect());
  const Span span = span_of(selector.range);
  Observations observations(selector);
  pyroscope::PointsQuery query{{}, observations.grouping(group_by), span.from, step / 1ms};
  Sums sums;
  const auto add = [&](const Labels& group, Span at, int64_t sum) {
    observations.note(group, at);
    return sums.add(only_labels(group, group_by), (at.from - span.from) / query.step, sum);
  };
  for (const std::string& id : TRY(type_ids(querier, selector))) {
    sums.measured = pyroscope::type_of(id);
    query.type_id = id_for(id, selector.reading);
    TRY(querier.points(query, TRY(querier.scopes(query.type_id, selector.all_labels(), span)),
                       add));
  }
  sums.warnings = observations.warnings(querier);
  return sums;
}

Result<Catalog> PyroscopeSource::catalog(const Selector& selector) const {
  Catalog catalog;
  TRY(visit_label_sets(*TRY(connect()), selector.all_labels(), selector.range,
                       as_kinds(std::bind_front(&Catalog::add, &catalog))));
  if (catalog.types.empty()) return explain_absence(selector);
  return catalog;
}

Result<std::set<TypeName>> PyroscopeSource::types(const Selector& selector) const {
  Catalog catalog;
  TRY(visit_types(*TRY(connect()), selector, as_kinds(std::bind_front(&Catalog::add, &catalog))));
  return std::move(catalog.types);
}

Result<std::set<std::string>> PyroscopeSource::label_keys(const Selector& selector) const {
  Querier& querier = *TRY(connect());
  std::set<std::string> keys;
  const auto note = [&](const Labels& labels, const TypeName& type) {
    for (const auto& [key, value] : labels) {
      if (type == selector.type_or_cpu() && keys.size() < max_label_keys) keys.insert(key);
    }
  };
  for (const std::string& id : TRY(type_ids(querier, selector))) {
    TRY(visit_label_sets(querier, selector.all_labels(), selector.range, as_kinds(note), id));
  }
  return keys;
}

// Where sums would take a request for each of many services, this asks a few by name, and the
// server's index for the rest.
Result<Sums> PyroscopeSource::activity(const Selector& selector, Duration step) const {
  Querier& querier = *TRY(connect());
  const Span span = span_of(selector.range);
  pyroscope::PointsQuery query{{}, {std::string(host_label)}, span.from, step / 1ms};
  Sums sums;
  std::map<std::string, int64_t> points_by_service;
  const auto add = [&](const Labels& group, Span at, int64_t /*sum*/) {
    ++points_by_service[label_value(group, service_label)];
    return sums.add(only_labels(group, query.group_by), (at.from - span.from) / query.step, 1);
  };
  for (const std::string& id : TRY(type_ids(querier, selector))) {
    query.type_id = id;
    auto scopes = TRY(querier.scopes(id, selector.all_labels(), span));
    // One host's silence is taken for an outage, so it is worth more requests to be sure of it.
    const bool is_of_one_host = selector.labels.contains(host_label);
    if (scopes.size() > (is_of_one_host ? many_services : pyroscope::Method::most_parallel)) {
      pyroscope::PointsQuery indexed = query;
      if (is_of_one_host) indexed.group_by.emplace_back(service_label);
      TRY(querier.points(indexed, {{scopes.front().selector, span}}, add));
      scopes.erase(scopes.begin());
      // The host's steadiest services best show what the index still lacks.
      std::ranges::stable_sort(scopes, std::greater(), [&](const pyroscope::Scope& scope) {
        return points_by_service[scope.service];
      });
      // An index that shows nothing has yet to catch up with a new host.
      if (sums.total() > 0) scopes.resize(few_services);
    }
    TRY(querier.points(query, std::move(scopes), add));
  }
  return sums;
}

// The server answers alike for a wrong name, an idle service and a range it does not keep.
Failure PyroscopeSource::explain_absence(const Selector& selector) const {
  const auto querier = connect();
  if (!querier) return Failure(querier.error());
  const WallTime now = std::chrono::ceil<std::chrono::seconds>(wall_now());
  const pyroscope::Configuration& configuration = (*querier)->configuration();
  const Duration reach = std::min(selector.plan.value_or(Plan()).retention,
                                  reach_of(configuration).value_or(Duration::max()));
  if (configuration.reach && selector.range.to <= now - *configuration.reach) {
    auto refusal = Plan{selector.plan.value_or(Plan()).tier, *configuration.reach}.refuse(
        selector.range, now, {});
    refusal.value().message = fmt::format(
        "the window ends at {}, but Pyroscope reaches back only to {}, because its {} is {}",
        format_utc(selector.range.to), format_utc(now - *configuration.reach),
        configuration.reach_setting, format_duration(*configuration.reach));
    return refusal;
  }
  Selector held = selector;
  held.range = {now - reach, now};
  held.parts.clear();
  held.reading = Reading::Values;

  const auto times = sums(held, 1s, {});
  if (!times) return tl::unexpected(times.error());
  Absence absence(selector);
  for (const auto& [group, points] : times->groups()) {
    for (const auto& [step, value] : points) {
      const WallTime start = held.range.from + step * 1s;
      absence.note(selector.all_labels(), selector.type_or_cpu(), {start, start + 1s});
    }
  }
  if (times->groups().empty()) {
    const auto done = survey_kinds(**querier, held, absence);
    if (!done) return Failure(done.error());
  }
  return absence.explain(fmt::format("Pyroscope's last {}", format_duration(reach)), std::nullopt);
}

}  // namespace wick::query
