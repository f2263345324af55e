#include "query/pyroscope_source.hpp"

#include <algorithm>

#include "pyroscope/limits.hpp"
#include "pyroscope/querier.hpp"
#include "query/absence.hpp"
#include "query/merger.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;
using pyroscope::Querier;

constexpr size_t max_type_ids = 16;
constexpr size_t max_label_keys = 256;

pyroscope::Span span_of(const TimeRange& range) {
  return {range.from, range.to};
}

// With no service it visits those of every service, which takes two requests and not one for each.
Result<> visit_types(Querier& querier, const Selector& selector,
                     const std::function<Result<>(Labels)>& visit) {
  if (selector.service.empty()) return querier.services(span_of(selector.range), visit);
  return querier.label_sets(selector.all_labels(), span_of(selector.range),
                            {std::string(pyroscope::type_id_label)}, visit);
}

// The server's ids for the selector's type. Producers name all but CPU in their own ways.
Result<std::set<std::string>> type_ids(Querier& querier, const Selector& selector) {
  if (selector.type_or_cpu() == "cpu") return std::set{std::string(pyroscope::cpu_type_id)};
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
std::function<Result<>(Labels)> as_kinds(
    std::function<void(const Labels&, const std::string&)> visit) {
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
  Labels scope;
  if (held.confined) scope = only_labels(held.labels, {std::string(project_label)});
  if (!held.confined) TRY(querier.services(span_of(held.range), note));
  if (held.confined || (held.service.empty() && !held.labels.empty())) {
    // Over a long range, the newest services may not show.
    TRY(querier.label_sets(scope, {std::max(held.range.from, held.range.to - 1h), held.range.to},
                           {}, note));
  }
  if (held.confined) TRY(querier.label_sets(scope, span_of(held.range), {}, note));
  if (held.confined || held.service.empty() || held.labels.empty()) return {};
  return querier.label_sets({{std::string(service_label), held.service}}, span_of(held.range), {},
                            note);
}

void warn_of_lookback(const TimeRange& range, std::vector<std::string>& warnings) {
  if (range.from >= wall_now() - pyroscope::limits::query_lookback - 1min) return;
  warnings.emplace_back(
      "Pyroscope leaves out what is older than its max_query_lookback, 7 days by default");
}

// What the server cuts off becomes a leaf named "other", with no file, under each caller.
bool looks_pruned(const Profile& profile) {
  std::set<FrameId> callers;
  for (const Sample& sample : profile.samples) {
    const auto stack = profile.stack(sample);
    if (stack.size() > 1 && profile.name(stack.back()) == "other" &&
        profile.file(stack.back()).empty()) {
      callers.insert(stack[stack.size() - 2]);
    }
  }
  return callers.size() > 1 && profile.stack_frames.size() > 1000;
}

Result<std::optional<Selected>> merge_profiles(Querier& querier, const Selector& selector,
                                               int64_t max_nodes) {
  std::vector<pyroscope::Span> spans;
  spans.reserve(selector.parts.size());
  for (const TimeRange& part : selector.parts) spans.push_back(span_of(part));
  if (spans.empty()) spans.push_back(span_of(selector.range));
  Merger merger;
  for (const std::string& id : TRY(type_ids(querier, selector))) {
    const std::string asked = id_for(id, selector.reading);
    TRY(querier.profiles(asked, selector.all_labels(), spans, max_nodes, [&](Profile part) {
      if (asked != id) part.value_type = pyroscope::type_of(id);
      part.value_type.type = selector.type_or_cpu();
      part.value_type.period = 0;
      part.labels = selector.all_labels();
      return merger.add(part);
    }));
  }
  if (merger.empty()) return std::nullopt;
  return std::move(merger).finish(selector.range);
}

}  // namespace

template <typename Work>
Result<> PyroscopeSource::connected(Work work) const {
  pyroscope::Connection connection = TRY(pyroscope::Connection::open(options_));
  const auto leave = [this](pyroscope::Connection* done) {
    const std::lock_guard lock(mutex_);
    in_use_.remove(done);
  };
  const std::unique_ptr<pyroscope::Connection, decltype(leave)> entry(&connection, leave);
  {
    const std::lock_guard lock(mutex_);
    if (cancelled_) connection.cancel();
    in_use_.push_back(&connection);
  }
  Querier querier(connection, steady_now() + 3 * options_.timeout);
  return work(querier);
}

void PyroscopeSource::cancel() const {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  for (pyroscope::Connection* connection : in_use_) connection->cancel();
}

Answer<Selected> PyroscopeSource::select(const Selector& selector) const {
  std::optional<Selected> selected;
  TRY(connected([&](Querier& querier) -> Result<> {
    selected = TRY(merge_profiles(querier, selector, 0));
    if (!selected || !looks_pruned(selected->profile)) return {};
    auto fuller = merge_profiles(querier, selector, pyroscope::limits::graph_nodes);
    if (fuller && *fuller) selected = std::move(*fuller);
    if (looks_pruned(selected->profile)) {
      selected->warnings.emplace_back(
          "\"other\" may be small functions that the server merged; narrow the query to see them");
    }
    return {};
  }));
  if (!selected) return explain_absence(selector);
  selected->sampled.reset();
  warn_of_lookback(selector.range, selected->warnings);
  return std::move(*selected);
}

Answer<Sums> PyroscopeSource::sums(const Selector& selector, Duration step,
                                   const std::vector<std::string>& group_by) const {
  Sums sums;
  TRY(connected([&](Querier& querier) -> Result<> {
    for (const std::string& id : TRY(type_ids(querier, selector))) {
      sums.measured = pyroscope::type_of(id);
      TRY(querier.sums(id_for(id, selector.reading), selector.all_labels(), span_of(selector.range),
                       step, group_by, std::bind_front(&Sums::add, &sums)));
    }
    return {};
  }));
  warn_of_lookback(selector.range, sums.warnings);
  return sums;
}

Answer<Catalog> PyroscopeSource::catalog(const Selector& selector) const {
  Catalog catalog;
  TRY(connected([&](Querier& querier) {
    return querier.label_sets(selector.all_labels(), span_of(selector.range), {},
                              as_kinds(std::bind_front(&Catalog::add, &catalog)));
  }));
  if (catalog.types.empty()) return explain_absence(selector);
  return catalog;
}

Answer<std::set<std::string>> PyroscopeSource::types(const Selector& selector) const {
  Catalog catalog;
  TRY(connected([&](Querier& querier) {
    return visit_types(querier, selector, as_kinds(std::bind_front(&Catalog::add, &catalog)));
  }));
  return std::move(catalog.types);
}

Answer<std::set<std::string>> PyroscopeSource::label_keys(const Selector& selector) const {
  std::set<std::string> keys;
  const auto note = [&](const Labels& labels, const std::string& type) {
    for (const auto& [key, value] : labels) {
      if (type == selector.type_or_cpu() && keys.size() < max_label_keys) keys.insert(key);
    }
  };
  TRY(connected([&](Querier& querier) -> Result<> {
    for (const std::string& id : TRY(type_ids(querier, selector))) {
      TRY(querier.label_sets(selector.all_labels(), span_of(selector.range), {}, as_kinds(note),
                             id));
    }
    return {};
  }));
  return keys;
}

// The server answers alike for a wrong name, an idle service and a range it does not keep.
tl::unexpected<Problem> PyroscopeSource::explain_absence(const Selector& selector) const {
  const WallTime now = std::chrono::ceil<std::chrono::seconds>(wall_now());
  const Duration reach = std::min<Duration>(selector.plan.value_or(Plan()).retention,
                                            pyroscope::limits::query_lookback);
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
    const auto done =
        connected([&](Querier& querier) { return survey_kinds(querier, held, absence); });
    if (!done) return tl::unexpected<Problem>(done.error());
  }
  return absence.explain(fmt::format("Pyroscope's last {}", format_duration(reach)), std::nullopt);
}

}  // namespace wick::query
