#include "query/sides.hpp"

#include <unistd.h>

#include <algorithm>
#include <future>

#include "base/text.hpp"
#include "query/file_source.hpp"
#include "query/load_time.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

constexpr Duration default_deploy_window = 30min;
constexpr Duration longest_warm_up = 2min;
constexpr Duration longest_shutdown = 30s;

struct Choice {
  Selector selector;
  std::string title;
  std::string file;
  std::optional<TimeRange> left_out;
};

struct Choices {
  Choice base;
  Choice next;
  std::optional<Deploy> deploy;
  bool base_precedes = false;  // it is the period before, and of the same length
};

Result<Choice> parse_choice(std::string_view flag, const std::string& text, Selector selector,
                            const SidesRequest& asked, WallTime now) {
  if (text.empty()) return Choice{std::move(selector)};
  const size_t equals = text.find('=');
  const size_t dots = text.find("..");
  const bool is_label = equals != text.npos && equals + 1 < text.size() &&
                        is_label_key(std::string_view(text).substr(0, equals));
  const bool is_range = dots != text.npos && text.find('/') == text.npos;
  if (asked.may_read_files && (access(text.c_str(), F_OK) == 0 || (!is_label && !is_range))) {
    return Choice{std::move(selector), text, text};
  }
  if (is_label) {
    const std::string key = text.substr(0, equals);
    (key == service_label ? selector.service : selector.labels[key]) =
        repair_utf8(text.substr(equals + 1));
    return Choice{std::move(selector), text};
  }
  if (!is_range || dots == 0) {
    return fail(ErrorKind::Invalid, "{}: \"{}\" is neither KEY=VALUE nor FROM..TO", flag, text);
  }
  const auto range = resolve_range({text.substr(0, dots), text.substr(dots + 2)}, now);
  if (!range) return with_context(range.error(), flag);
  selector.range = *range;
  return Choice{std::move(selector)};
}

Choices split_at(const Selector& selector, WallTime moment, Duration window, WallTime now) {
  Choices choices{{selector}, {selector}};
  choices.base.selector.range = {moment - window, moment};
  choices.next.selector.range = {moment, moment + window};
  if (moment < now) choices.next.selector.range.to = std::min(moment + window, now);
  return choices;
}

Result<Choices> choose_last_deploy(const Gate& gate, const Request& request, Selector selector) {
  if (selector.service.empty()) return fail(ErrorKind::Invalid, "--last-deploy needs a service");
  const Plan plan = TRY(gate.authorize(selector)).plan.value();
  if (!request.range_given) {
    selector.range = {gate.now() - std::min<Duration>(plan.retention, 24h * 7), gate.now()};
  }
  // Only searched here. Each side passes the gate before any of it is shown.
  const Selector searched =
      TRY(request.range_given ? gate.admit(selector) : gate.authorize(selector));
  const auto deploys = TRY(find_deploys(gate.source(), searched));
  if (deploys.empty()) return explain_no_deploy(gate.source(), searched);
  const Deploy& last = deploys.back();
  Choices choices =
      split_at(selector, last.time, request.window.value_or(default_deploy_window), gate.now());
  WallTime& start = choices.base.selector.range.from;
  start = std::max(start, plan.earliest(gate.now()));
  // During a rolling deploy both versions run on both sides of the moment.
  const auto pin = [](Choice& choice, const std::string& version) {
    choice.selector.labels[std::string(version_label)] = version;
    choice.title = fmt::format("{}={}", version_label, version);
  };
  pin(choices.base, last.previous_version);
  pin(choices.next, last.version);
  choices.deploy = last;
  return choices;
}

Result<Choices> surround(Choices choices, const Request& request, const SidesRequest& asked) {
  const TimeRange whole = choices.base.selector.range;
  const TimeRange inner = choices.next.selector.range;
  if (!asked.base.empty() || inner.from < whole.from || inner.to > whole.to || inner == whole) {
    return fail(ErrorKind::Invalid,
                "--surrounding needs --new FROM..TO for a part of the time range, and no --base");
  }
  if (request.peak_percent > 0) return fail(ErrorKind::Invalid, "--surrounding takes no --peak");
  for (const TimeRange& part : {TimeRange{whole.from, inner.from}, {inner.to, whole.to}}) {
    if (part.length() > 0s) choices.base.selector.parts.push_back(part);
  }
  choices.base.title = "the surrounding time";
  choices.base.left_out = inner;
  return choices;
}

void add_side_labels(Choice& choice, const Labels& labels) {
  for (const auto& [key, value] : labels) {
    (key == service_label ? choice.selector.service : choice.selector.labels[key]) = value;
  }
  if (labels.empty()) return;
  choice.title += (choice.title.empty() ? "" : ", ") + describe(labels);
}

Result<Choices> choose_sides(const Gate& gate, const Request& request, const SidesRequest& asked) {
  const Selector selector = TRY(gate.selector(request));
  const bool named = !asked.base.empty() || !asked.next.empty() || asked.surrounding;
  if (int{named} + int{asked.last_deploy} + int{!request.around.empty()} > 1) {
    return fail(ErrorKind::Invalid,
                "give only one of --base with --new, --around and --last-deploy");
  }
  if (gate.source().is_file() && asked.base.empty()) {
    return fail(ErrorKind::Invalid, "a file has no earlier period to compare with; give --base");
  }
  if (asked.last_deploy) return choose_last_deploy(gate, request, selector);
  if (!request.around.empty()) {
    return split_at(selector, TRY(parse_time(request.around, gate.now())),
                    request.window.value_or(default_range_length), gate.now());
  }
  Choices choices{TRY(parse_choice("--base", asked.base, selector, asked, gate.now())),
                  TRY(parse_choice("--new", asked.next, selector, asked, gate.now()))};
  for (const auto& [choice, text] :
       {std::pair(&choices.base, &asked.base), {&choices.next, &asked.next}}) {
    if (gate.source().is_file() && !request.is_exact && !text->empty() && choice->title.empty()) {
      return fail(ErrorKind::Invalid, "a file is read whole, so \"{}\" cannot select from it",
                  *text);
    }
  }
  if (asked.surrounding) return TRY(surround(std::move(choices), request, asked));
  if (!asked.base.empty()) return choices;
  if (!choices.next.file.empty()) {
    return fail(ErrorKind::Invalid, "--new is a file, which has no period before it; give --base");
  }
  const TimeRange& after = choices.next.selector.range;
  choices.base.selector.range = {after.from - after.length(), after.from};
  choices.base_precedes = true;
  return choices;
}

Result<Side> fetch_side(const Gate& gate, const Request& request, const Choice& choice) {
  const FileSource file(choice.file);
  const ProfileSource& source = choice.file.empty() ? gate.source() : file;
  Side side{choice.title, TRY(fetch(source, choice.selector, request))};
  Metadata& metadata = side.selected.metadata;
  metadata.left_out = choice.left_out;
  if (source.is_file()) {
    side.presence = {1, metadata.load_time()};
    return side;
  }
  side.presence = TRY(find_presence(source, choice.selector));
  if (metadata.peak) {
    side.presence.time = metadata.peak->length * static_cast<int64_t>(side.presence.instances);
  }
  return side;
}

template <typename T>
Result<T> on_side(const std::string& side, Result<T> answer) {
  if (answer) return answer;
  answer.error().message.insert(0, side + ": ");
  answer.error().details["side"] = side;
  return answer;
}

Result<Sides> fetch_both(const Gate& gate, const Request& request, const Choices& choices) {
  const auto launch = gate.source().is_concurrent() ? std::launch::async | std::launch::deferred
                                                    : std::launch::deferred;
  auto fetched_base = std::async(launch, [&] { return fetch_side(gate, request, choices.base); });
  Side next = TRY(on_side("new", fetch_side(gate, request, choices.next)));
  Side base = TRY(on_side("base", fetched_base.get()));
  return Sides{std::move(base), std::move(next), choices.deploy};
}

Result<Sides> fetch_warm(const Gate& gate, Request request, Choices choices) {
  request.view.value().max_nodes = 0;
  request.view->locations = false;
  for (Choice* choice : {&choices.base, &choices.next}) {
    if (!choice->file.empty() || !choice->selector.parts.empty()) continue;
    const std::vector<Stretch> ran = TRY(load_time(gate.source(), choice->selector));
    if (ran.empty()) continue;
    auto& [from, to] = choice->selector.range;
    const Duration length = ran.back().to - ran.front().from;
    if (ran.back().to < to) to = ran.back().to - std::min(longest_shutdown, length / 6);
    // A base that was there before its range is warm already.
    if (choice == &choices.next || ran.front().from > from)
      from = ran.front().from + std::min(longest_warm_up, length / 3);
  }
  return fetch_both(gate, request, choices);
}

}  // namespace

Result<Sides> fetch_sides(const Gate& gate, Request request, const SidesRequest& asked,
                          const ReportOptions& view) {
  request.view.emplace(view).compares = true;
  Choices choices = TRY(choose_sides(gate, request, asked));
  add_side_labels(choices.base, asked.base_labels);
  add_side_labels(choices.next, asked.next_labels);
  // Both pass before either is selected.
  for (const auto& [name, choice] : {std::pair("base", &choices.base), {"new", &choices.next}}) {
    if (!choice->file.empty()) continue;
    auto admitted = on_side(name, gate.admit(choice->selector));
    if (!admitted && choices.base_precedes && admitted.error().kind == ErrorKind::OutOfRetention) {
      std::get<int64_t>(admitted.error().details.at("max_window_seconds")) /= 2;
      admitted.error().message += ", or half that when compared with the period before";
    }
    choice->selector = TRY(std::move(admitted));
  }
  if (choices.base_precedes) {
    Selector both = choices.next.selector;
    both.range.from = choices.base.selector.range.from;
    const Duration lag = asked.next.empty() ? TRY(gate.time_not_stored(request, both)) : 0s;
    for (Choice* choice : {&choices.base, &choices.next}) {
      choice->selector.range = choice->selector.range.earlier_by(lag);
    }
  }
  for (Choice* choice : {&choices.base, &choices.next}) {
    if (choice->file.empty())
      choice->selector = TRY(gate.without_open_window(request, choice->selector));
  }
  Sides sides = TRY(fetch_both(gate, request, choices));
  sides.groups = [&gate, request, choices](
                     const std::string& key,
                     const std::optional<FilterPatterns>& filter) -> Result<std::array<Groups, 2>> {
    Request filtered = request;
    filtered.filter = filter.value_or(request.filter);
    const auto of = [&](const Choice& choice) {
      const FileSource file(choice.file);
      return make_groups(choice.file.empty() ? gate.source() : file, choice.selector, filtered, key,
                         true);
    };
    return std::array{TRY(of(choices.base)), TRY(of(choices.next))};
  };
  const auto version_of = [](const Choice& choice) {
    return choice.file.empty() ? label_value(choice.selector.labels, version_label) : "";
  };
  if (!version_of(choices.next).empty() && version_of(choices.next) != version_of(choices.base) &&
      !choices.next.selector.type_or_cpu().is_level()) {
    sides.without_warm_up = [&gate, request, choices] {
      return fetch_warm(gate, request, choices);
    };
  }
  return sides;
}

}  // namespace wick::query
