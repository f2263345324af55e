#include "cli/api_routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/nearest.hpp"
#include "cli/file_formats.hpp"
#include "cli/request_flags.hpp"
#include "query/diff_groups.hpp"
#include "render/events.hpp"
#include "render/json.hpp"
#include "render/moments.hpp"

namespace wick::cli {
namespace {

using http::ServerResponse;

std::string parameter_name(const Setting& setting) {
  std::string name = setting.name == "SERVICE" ? "service" : setting.name;
  std::ranges::replace(name, '-', '_');
  return name;
}

// One request to a route.
struct ApiCall {
  // After the route has declared its settings. An unknown name is an error, because a mistyped
  // filter would otherwise widen the query without a word.
  Result<> read_parameters() {
    std::vector<std::string> names;
    for (const Setting& setting : settings.all()) names.push_back(parameter_name(setting));
    std::map<std::string, std::vector<std::string>> given;
    for (const auto& [name, value] : parameters) given[name].push_back(value);
    for (auto& [name, values] : given) {
      const auto known = std::ranges::find(names, name);
      if (known == names.end()) {
        return fail(ErrorKind::Invalid, "unknown parameter \"{}\"; the nearest is \"{}\", of: {}",
                    name, nearest(name, names), fmt::join(names, ", "));
      }
      Setting& setting = settings.all()[known - names.begin()];
      if (setting.kind != Setting::Kind::List && values.size() > 1) {
        return fail(ErrorKind::Invalid, "{} is given more than once", name);
      }
      if (setting.kind == Setting::Kind::Switch && values[0].empty()) values[0] = "true";
      TRY(assign(setting, Origin::CommandLine, name, values));
    }
    return {};
  }

  Result<query::Request> request() {
    flags.declare_selection(settings);
    TRY(read_parameters());
    return flags.request(settings, gate.source());
  }

  const http::Pairs& parameters;
  query::Gate gate;
  RequestFlags flags;
  Settings settings;
};

http::ServerResponse json_response(std::string body) {
  return {200, std::move(body)};
}

http::ServerResponse download(const std::string& format, const Export& content) {
  const std::string name = format == "pprof" ? "profile.pb.gz" : "profile." + format;
  const std::string text_type = format == "csv" ? "text/csv" : "text/plain";
  return {200,
          format_of(name)->encode(content),
          format == "pprof" ? "application/gzip" : text_type + "; charset=utf-8",
          {{"Content-Disposition", fmt::format("attachment; filename=\"{}\"", name)}}};
}

Result<http::ServerResponse> profile_route(ApiCall& call) {
  std::string format = "json";
  call.flags.declare_stacks(call.settings);
  call.flags.declare_graph(call.settings);
  call.flags.declare_grouping(call.settings);
  call.settings.choice("format", format, {"json", "pprof", "folded", "csv"}, "");
  query::Request request = TRY(call.request());
  const query::ReportOptions options = call.flags.report_options();
  if (!call.flags.group_by.empty()) {
    if (format != "json")
      return fail(ErrorKind::Invalid, "group_by gives a table in JSON, and takes no format");
    return json_response(render::json_groups(TRY(query::make_groups(
        call.gate.source(), TRY(call.gate.admit(request)), request, call.flags.group_by))));
  }
  request.view = view_for("." + format, options);
  const auto fetched =
      TRY(query::fetch(call.gate.source(), TRY(call.gate.admit(request)), request));
  if (format != "json")
    return download(format, {fetched.profile, fetched.metadata, options, fetched.digest});
  return json_response(render::json_report(
      query::make_report(fetched.profile, fetched.metadata, options, fetched.digest)));
}

Result<http::ServerResponse> diff_route(ApiCall& call) {
  call.flags.declare_sides(call.settings);
  call.flags.declare_grouping(call.settings);
  call.flags.declare_stacks(call.settings);
  call.flags.declare_graph(call.settings);
  const query::Request request = TRY(call.request());
  const query::ReportOptions options = call.flags.report_options();
  const query::Sides sides = TRY(query::fetch_sides(call.gate, request, call.flags.sides, options));
  query::Diff diff = TRY(query::compare(sides, call.flags.by, options));
  if (!call.flags.group_by.empty()) TRY(query::add_groups(diff, sides, call.flags.group_by));
  return json_response(render::json_diff(diff, options.top));
}

Result<http::ServerResponse> moments_route(ApiCall& call) {
  call.flags.declare_single_samples(call.settings);
  call.flags.declare_filters(call.settings);
  call.flags.declare_own_code(call.settings);
  const query::Request request = TRY(call.request());
  return json_response(render::json_moments(
      TRY(query::find_moments(call.gate, request, call.flags.report_options()))));
}

Result<http::ServerResponse> events_route(ApiCall& call) {
  call.flags.declare_own_code(call.settings);
  const query::Selector selector =
      TRY(call.gate.admit(TRY(call.gate.selector(TRY(call.request())))));
  return json_response(render::json_events(
      TRY(query::find_events(call.gate.source(), selector, call.flags.report_options()))));
}

Result<http::ServerResponse> timeline_route(ApiCall& call) {
  call.flags.declare_single_samples(call.settings);
  call.flags.declare_step(call.settings);
  call.flags.declare_grouping(call.settings);
  const query::Request request = TRY(call.request());
  const query::Selector selector = TRY(call.gate.admit(request));
  return json_response(render::json_timeline(TRY(query::make_timeline(
      call.gate.source(), selector, request.step, call.flags.timeline_key()))));
}

Result<http::ServerResponse> services_route(ApiCall& call) {
  const query::Selector selector = TRY(call.gate.admit(TRY(call.request())));
  return json_response(
      render::json_services(TRY(query::list_services(call.gate.source(), selector))));
}

Result<http::ServerResponse> labels_route(ApiCall& call) {
  const query::Selector selector = TRY(call.gate.admit(TRY(call.request())));
  return json_response(render::json_catalog(TRY(call.gate.source().catalog(selector))));
}

Result<http::ServerResponse> plan_route(ApiCall& call) {
  std::string project;
  call.settings.text("project", project, "");
  TRY(call.read_parameters());
  query::Selector selector;
  if (!project.empty()) selector.labels.emplace(query::project_label, project);
  // This is where a token for several projects learns which they are.
  if (!project.empty() || call.gate.projects() == nullptr || call.gate.projects()->size() == 1) {
    project = query::label_value(TRY(call.gate.authorize(selector)).labels, query::project_label);
  }
  return json_response(render::json_plan(call.gate, project));
}

}  // namespace

serve::Routes api_routes(const Backend& backend) {
  const auto route = [&backend](Result<http::ServerResponse> (*answer)(ApiCall&)) -> serve::Route {
    return [&backend, answer](const http::Pairs& parameters, const serve::Projects* projects,
                              const Abandoned& is_abandoned) {
      const auto source = backend.source->for_query(is_abandoned);
      ApiCall call{parameters, {*source, backend.plans, projects}};
      return answer(call);
    };
  };
  return {{"/api/v1/profile", route(profile_route)},   {"/api/v1/diff", route(diff_route)},
          {"/api/v1/timeline", route(timeline_route)}, {"/api/v1/services", route(services_route)},
          {"/api/v1/labels", route(labels_route)},     {"/api/v1/plan", route(plan_route)},
          {"/api/v1/moments", route(moments_route)},   {"/api/v1/events", route(events_route)}};
}

}  // namespace wick::cli
