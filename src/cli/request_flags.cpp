#include "cli/request_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "cli/type_flag.hpp"

namespace wick::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_range = 24h * 365 * 50;

Origin strongest_time_origin(const Settings& settings) {
  return std::max({settings.origin("time-range"), settings.origin("from"), settings.origin("to")});
}

// As samples have it.
Result<std::string> checked_id(std::string_view key, std::string_view text) {
  SpanIds ids;
  const bool is_trace = key == trace_id_label;
  if (is_trace ? parse_id(trim(text), ids.trace) : parse_id(trim(text), ids.span)) {
    if (std::string id = ids.label(is_trace ? trace_id_label : span_id_label); !id.empty())
      return id;
  }
  return fail(ErrorKind::Invalid, "\"{}\" is not a {}'s id, which has {} hex digits",
              cut_utf8(text, 64), is_trace ? "trace" : "span", is_trace ? 32 : 16);
}

}  // namespace

Setting& declare_percent(Settings& settings, std::string name, double& target, double least,
                         double most, std::string help) {
  const auto store = [=, &target](std::string_view text) -> Result<> {
    std::string digits(trim(text));
    if (digits.ends_with('%')) digits.pop_back();
    const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), target,
                                        std::chars_format::fixed);
    if (parsed.ec == std::errc() && parsed.ptr == digits.data() + digits.size() &&
        target >= least && target <= most)
      return {};
    return fail(ErrorKind::Invalid, "\"{}\" is not a percentage from {}% to {}%", text, least,
                most);
  };
  Setting& setting = settings.custom(std::move(name), store, std::move(help));
  if (target >= least) setting.default_text = fmt::format("{}%", target);
  return setting.shown_as("N%");
}

void RequestFlags::declare_service_and_time(Settings& settings) {
  settings.positional("SERVICE", request_.service, "The service; without one, all of them");
  settings.duration("time-range", length_, 1s, longest_range, "How much time to cover");
  settings
      .text("from", from_,
            "The start: RFC 3339, a date, a date and time, 13:40, Unix seconds or milliseconds, "
            "or now-2h; local time unless it has a zone")
      .shown_as("TIME");
  settings.text("to", to_, "The end, written as for --from (default: now)").shown_as("TIME");
  settings
      .text("around", request_.around,
            "The time around this moment; in a comparison, after it against before")
      .shown_as("TIME");
  settings.duration("window", window_, 1s, longest_range,
                    "How much time --around covers, or each side of a comparison (default: 15m; "
                    "30m for --last-deploy)");
}

void RequestFlags::declare_selection(Settings& settings) {
  declare_service_and_time(settings);
  settings.text("project", project_, "Only this project").shown_as("NAME").own_table_only();
  settings.labels("label", request_.labels, "Only samples with this label").own_table_only();
  settings
      .text("type", type_,
            fmt::format("One of {}, or a sample type of a pprof file (default: cpu, or the "
                        "file's own)",
                        fmt::join(type_names(), ", ")))
      .completed_by(type_names())
      .shown_as("NAME")
      .own_table_only();
}

void RequestFlags::declare_single_samples(Settings& settings) {
  settings.boolean("exact", request_.is_exact,
                   "Go by each sample's own time, to the millisecond; not for Pyroscope");
  const auto id = [&](const char* name, std::string_view key, const char* help) {
    const auto store = [this, key](std::string_view text) -> Result<> {
      ids_[std::string(key)] = TRY(checked_id(key, text));
      return {};
    };
    settings.custom(name, store, help).shown_as("ID").own_table_only();
  };
  id("trace", trace_id_label, "Only the samples of this trace (default range: 24h)");
  id("span", any_span_label,
     "Only those of this span and, if it is the outermost, of its children");
}

void RequestFlags::declare_filters(Settings& settings) {
  query::FilterPatterns& filter = request_.filter;
  settings.text("focus", filter.focus, "Keep only stacks through a function that matches")
      .shown_as("REGEX");
  settings.text("hide", filter.hide, "Drop stacks through a function that matches")
      .shown_as("REGEX");
  settings.text("path", filter.path, "Keep only stacks through a source file that matches")
      .shown_as("REGEX");
  settings
      .text("package", filter.package, "Keep only stacks through this package, namespace or module")
      .shown_as("NAME");
  declare_hide_idle(settings, filter.hide_idle);
}

void RequestFlags::declare_stacks(Settings& settings) {
  declare_single_samples(settings);
  declare_filters(settings);
  declare_percent(settings, "peak", request_.peak_percent, 0.01, 100,
                  "Only the intervals with the highest load");
  declare_step(settings);
  declare_table(settings);
}

void RequestFlags::declare_table(Settings& settings) {
  settings.integer("top", options_.top, 1, 1'000'000, "Rows in the table");
  settings.boolean("lines", lines_, "Count by source line, not by function");
  settings.choice("sort", options_.order,
                  {{"self", query::Order::Self}, {"total", query::Order::Total}},
                  "The table's order");
  settings.choice("frames", frames_,
                  {{"all", query::Frames::All},
                   {"language", query::Frames::Language},
                   {"own", query::Frames::Own}},
                  "Every frame, all but an interpreter's own, or only the application's functions "
                  "(default: language for text and pages, otherwise all)");
  declare_own_code(settings);
}

void RequestFlags::declare_own_code(Settings& settings) {
  const auto store_own = [this](std::string_view text) -> Result<> {
    options_.own = TRY(query::Pattern::compile("it", std::string(text)));
    return {};
  };
  settings
      .custom("own", store_own,
              "The names or paths of the application's functions, where Wick's guess is wrong")
      .shown_as("REGEX");
}

void RequestFlags::declare_graph(Settings& settings) {
  settings.integer("max-nodes", options_.max_nodes, 1, 1'000'000,
                   "Keep only this many of the graph's widest nodes");
  settings.boolean("locations", options_.locations,
                   "In JSON, add each function's package and hot lines, and each node's line");
}

void RequestFlags::declare_step(Settings& settings) {
  settings.duration("step", step_, 1s, 24h,
                    "The length of an interval, for --peak or a timeline (default: by the range)");
}

void RequestFlags::declare_grouping(Settings& settings) {
  const auto store = [this](std::string_view key) -> Result<> {
    if (!query::is_label_key(key))
      return fail(ErrorKind::Invalid, "\"{}\" is not a label's key", key);
    group_by = key;
    return {};
  };
  settings
      .custom("group-by", store,
              "A row for each value of this label, such as endpoint or thread; in a timeline a "
              "series (default there: instance)")
      .shown_as("KEY");
}

void RequestFlags::declare_sides(Settings& settings) {
  const auto side = [&](const char* name, std::string& target, const char* help) {
    // An unset variable in a script must not turn into a comparison of something else.
    const auto store = [&target](std::string_view text) -> Result<> {
      if (text.empty()) return fail(ErrorKind::Invalid, "it is empty");
      target = text;
      return {};
    };
    settings.custom(name, store, help).shown_as("FILE|KEY=VALUE|T..T");
  };
  side("base", sides.base, "What to compare with (default: the period before)");
  side("new", sides.next, "What to compare (default: the time range)");
  settings.labels("base-label", sides.base_labels, "As --label, for the base alone");
  settings.labels("new-label", sides.next_labels, "As --label, for the new side alone");
  settings.boolean("surrounding", sides.surrounding,
                   "Compare --new FROM..TO with the rest of the time range");
  settings.boolean("last-deploy", sides.last_deploy,
                   "After the last change of version against before it");
  settings.choice(
      "by", by,
      {{"share", query::Measure::Share},
       {"cores", query::Measure::Cores},
       {"amount", query::Measure::Amount}},
      "Instead of the verdict, plainly compare shares of the total, or per instance the "
      "cores or any type's load");
}

// A configured length is a default for flags that give only the end, and yields to a start.
Result<> RequestFlags::add_time(query::Request& request, const Settings& settings) const {
  const Origin strongest = strongest_time_origin(settings);
  query::RangeRequest& range = request.range;
  if (settings.origin("from") == strongest) range.from = from_;
  if (settings.origin("to") == strongest) range.to = to_;
  if (range.from.empty() || settings.origin("time-range") == strongest) range.length = length_;
  request.range_given = strongest == Origin::CommandLine;
  if (settings.given("window")) request.window = window_;
  if (settings.origin("around") < strongest) request.around.clear();
  if (!request.around.empty() && settings.origin("around") == strongest) {
    return fail(ErrorKind::Invalid,
                "--around takes --window, and not --from, --to or --time-range");
  }
  if (settings.origin("window") == Origin::CommandLine && request.around.empty() &&
      !sides.last_deploy) {
    return fail(ErrorKind::Invalid,
                "--window needs --around or --last-deploy; did you mean --time-range?");
  }
  return {};
}

Result<query::Request> RequestFlags::request(const Settings& settings,
                                             const query::ProfileSource& source) const {
  query::Request request = request_;
  const bool reads_files = source.is_file() || (sides.may_read_files && !sides.base.empty());
  if (!type_.empty()) {
    const auto known = parse_type(type_);
    if (!known && !reads_files) return with_context(known.error(), "--type");
    request.type = TypeName(type_);
  }
  if (!project_.empty() && request.labels.emplace("project", project_).first->second != project_) {
    return fail(ErrorKind::Invalid, "--project and --label name different projects");
  }
  request.labels.insert(ids_.begin(), ids_.end());
  for (auto& [key, value] : request.labels) {
    if (is_id_label(key) && value != query::absent_value) value = TRY(checked_id(key, value));
  }
  if (step_ > 0s) request.step = step_;
  TRY(add_time(request, settings));
  // Before any error that depends on what the source holds.
  TRY(query::StackFilter::compile(request.filter));
  return request;
}

query::ReportOptions RequestFlags::report_options(query::Frames usual) const {
  query::ReportOptions options = options_;
  options.frames = frames_.value_or(usual);
  options.detail = lines_ ? query::Detail::Lines : query::Detail::Functions;
  return options;
}

}  // namespace wick::cli
