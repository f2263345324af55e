#include "query/absence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/nearest.hpp"

namespace wick::query {
namespace {

constexpr size_t max_remembered_names = 10'000;
constexpr std::chrono::minutes longest_usual_window{1};

template <typename Name>
void remember(std::set<Name>& names, Name name) {
  if (names.size() < max_remembered_names) names.insert(std::move(name));
}

std::string nearest_of(std::string_view name, const std::set<std::string>& names) {
  return nearest(name, std::vector(names.begin(), names.end()));
}

}  // namespace

bool has_labels(const Labels& labels, const Labels& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& label) {
    const auto found = labels.find(label.first);
    return found == labels.end() ? label.second.empty() : found->second == label.second;
  });
}

Failure explain_unmatched(const Selector& selector, const std::string& wanted,
                          const std::vector<std::string>& present) {
  const auto shown = selector.is_exact ? format_utc_ms : format_utc;
  const std::string message =
      fmt::format("no sample{} lies between {} and {}",
                  selector.labels.empty() ? "" : " with " + describe(selector.labels),
                  shown(selector.range.from), shown(selector.range.to));
  if (selector.names_request()) {
    return no_data(
        "no_such_request",
        message +
            ": a span that uses less CPU than the time between two samples usually has none. "
            "--type wall also has its waits, and --label endpoint=NAME all requests like it");
  }
  if (wanted.empty() || std::ranges::count(present, wanted) != 0)
    return no_data("idle", message + ": it was idle then");
  if (present.empty())
    return no_data(
        "no_such_labels",
        message +
            ": none has that key; `wick doctor --pid` says whether a process's spans can be read");
  const std::string guess = nearest(wanted, present);
  return no_data("no_such_labels", fmt::format("{}; the nearest label is {}", message, guess),
                 {{"nearest", guess}});
}

bool Absence::note_kind(const Labels& labels, const TypeName& type) {
  if (type.is_event() && type != selector_.type_or_cpu()) return false;
  if (selector_.confined &&
      label_value(labels, project_label) != label_value(selector_.labels, project_label)) {
    return false;
  }
  const std::string service = label_value(labels, service_label);
  remember(services_, service);
  if (!selector_.service.empty() && service != selector_.service) return false;
  remember(types_, type);
  if (type != selector_.type_or_cpu()) return false;
  for (const auto& [key, value] : labels) remember(labels_, fmt::format("{}={}", key, value));
  return has_labels(labels, selector_.labels);
}

void Absence::note(const Labels& labels, const TypeName& type, const TimeRange& window) {
  if (note_kind(labels, type)) note_window(window);
}

void Absence::note_window(const TimeRange& window) {
  const auto [start, end] = window;
  last_ = std::max(last_.value_or(end), end);
  if (start < selector_.range.from) last_before_ = std::max(last_before_.value_or(end), end);
  if (start >= selector_.range.to) first_after_ = std::min(first_after_.value_or(start), start);
}

Failure Absence::explain(std::string_view place, const std::optional<TimeRange>& held) const {
  if (services_.empty() && (!held || selector_.confined)) {
    return no_data(selector_.service.empty() ? "no_history" : "unknown_service",
                   fmt::format("{} has no samples of any service{}; check that an agent is running "
                               "and sends to this server and tenant, where the first push can take "
                               "two minutes to show",
                               place, selector_.confined ? " in this project" : ""));
  }
  if (services_.empty()) {
    return no_data(
        "no_history",
        fmt::format("{} has no samples yet: all that the agent watches has been idle", place));
  }
  if (types_.empty()) {
    const std::string guess = nearest_of(selector_.service, services_);
    return no_data("unknown_service",
                   fmt::format("{} has no service named \"{}\"; the nearest is \"{}\"", place,
                               selector_.service, guess),
                   {{"nearest", guess}});
  }
  std::string subject = fmt::format("\"{}\"", selector_.service);
  if (selector_.service.empty()) subject = held ? "this host" : "the server";
  if (!types_.contains(selector_.type_or_cpu())) return explain_type(subject, place);
  if (last_) {
    if (!selector_.labels.empty()) subject += " with " + describe(selector_.labels);
    return explain_idle(subject, place, held);
  }
  if (selector_.labels.empty()) {
    return no_data("idle", fmt::format("{} has no samples in {}", subject, place));
  }
  std::string message =
      fmt::format("{} has no samples with {} in {}", subject, describe(selector_.labels), place);
  for (const auto& [key, value] : selector_.labels) {
    const std::string label = fmt::format("{}={}", key, value);
    if (labels_.contains(label) || labels_.empty()) continue;
    const std::string guess = nearest_of(label, labels_);
    return no_data("no_such_labels", fmt::format("{}; the nearest label is {}", message, guess),
                   {{"nearest", guess}});
  }
  return no_data("no_such_labels", std::move(message));
}

Failure Absence::explain_type(std::string_view subject, std::string_view place) const {
  const TypeName type = selector_.type_or_cpu();
  std::string advice = "it was never sampled on a CPU";
  if (type != ProfileType::Cpu) {
    advice = fmt::format(
        "to collect them, run the agent with --type {0}; if it has that, either "
        "there was nothing to record or `wick status` says why",
        type == ProfileType::ContentionCount ? "contention" : type.text());
  }
  std::set<std::string_view> names;
  for (const TypeName& each : types_) names.insert(each.text());
  const std::string types = fmt::format("{}", fmt::join(names, ", "));
  return no_data("no_such_type",
                 fmt::format("{} has no {} profiles in {}, only {}; {}", subject, type.text(),
                             place, types, advice),
                 {{"types", types}});
}

Failure Absence::explain_idle(std::string_view subject, std::string_view place,
                              const std::optional<TimeRange>& held) const {
  const TimeRange& range = selector_.range;
  // Rounded up, so that the time can be given as --to and the window is then found.
  const auto shown = [](WallTime end) {
    return format_utc(std::chrono::ceil<std::chrono::seconds>(end));
  };
  std::string message = fmt::format("{} has no samples between {} and {}", subject,
                                    format_utc(range.from), format_utc(range.to));
  std::string_view reason = "idle";
  if (held && range.to <= held->from) {
    reason = "before_history";
    message += fmt::format(": {} starts at {}", place, format_utc(held->from));
  } else if (held && range.from >= held->to) {
    message += fmt::format(": {} ends at {}, so it was idle or the agent was not running", place,
                           shown(held->to));
  } else if (range.length() < longest_usual_window && last_before_ &&
             *last_before_ > range.from - longest_usual_window) {
    message += ": samples count where their window starts, so try a longer range";
  } else {
    message += ": it was idle or not being profiled";
  }
  Details details = {{"last_sample", shown(*last_)}};
  // That window may reach into the range, or be rounded past the start of the next.
  if (last_before_)
    message += "; it last had samples at " + std::min(shown(*last_before_), format_utc(range.from));
  if (first_after_) {
    message += "; it next had samples at " + format_utc(*first_after_);
    details["next_sample"] = format_utc(*first_after_);
  }
  return no_data(reason, std::move(message), std::move(details));
}

}  // namespace wick::query
