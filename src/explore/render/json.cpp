#include "render/json.hpp"

#include <cmath>
#include <ranges>

#include "profile/levels.hpp"
#include "render/json_parts.hpp"
#include "render/verdict_words.hpp"

namespace wick::render {
namespace {

Json row_json(const query::Site& site, const query::Report& report) {
  Json json = site_json(site, report.lines.has_value());
  if (report.metadata.service.empty() && !site.service.empty()) json["service"] = site.service;
  return json;
}

Json lines_json(const query::HotLines& lines, const std::string& function,
                const query::Metadata& metadata) {
  Json rows = Json::array();
  const auto found = lines.find(function);
  if (found == lines.end()) return rows;
  for (const query::TopRow& row : found->second) {
    Json& json = rows.emplace_back(place_json(row.site));
    json["self"] = value_json(row.self, metadata);
    json["total"] = value_json(row.total, metadata);
  }
  return rows;
}

std::string_view kind_text(FrameKind kind) {
  constexpr auto texts = std::to_array<std::string_view>(
      {"native", "kernel", "interpreter", "marker", "process", "generated", "go", "python",
       "javascript", "java", "php", "ruby", "perl", "dotnet", "beam"});
  static_assert(texts.size() == static_cast<size_t>(last_frame_kind) + 1);
  return texts.at(static_cast<size_t>(kind));
}

// `places` has an index into `known` for each node.
void add_locations(Json& graph, const std::vector<query::Site>& sites,
                   const std::vector<query::Site>& known, const std::vector<uint32_t>& places) {
  for (size_t site = 0; site < sites.size(); ++site) {
    Json& frame = graph["frames"][site] = site_json(sites[site], true);
    frame["kind"] = kind_text(sites[site].kind);
    if (sites[site].is_unnamed) frame["unnamed"] = true;
  }
  Json& locations = graph["locations"] = Json::array();
  for (const query::Site& place : known) locations.push_back(place_json(place));
  graph["node_locations"] = places;
}

Json top_json(const query::Report& report) {
  Json rows = Json::array();
  for (const query::TopRow& row : report.top) {
    Json& json = rows.emplace_back(row_json(row.site, report));
    json["self"] = value_json(row.self, report.metadata);
    json["total"] = value_json(row.total, report.metadata);
    json["self_percent"] = to_four_places(query::percent(row.self, report.metadata.total));
    json["total_percent"] = to_four_places(query::percent(row.total, report.metadata.total));
    if (report.lines) json["lines"] = lines_json(*report.lines, row.site.name, report.metadata);
  }
  return rows;
}

Json callers_json(const query::Report& report) {
  Json rows = Json::array();
  for (const query::TopRow& row : report.callers) {
    const query::Site* line = row.site.line == 0 ? report.busiest_line(row.site) : nullptr;
    Json& json = rows.emplace_back(
        place_json(line != nullptr ? *line : row.site, row_json(row.site, report)));
    json["value"] = value_json(row.self, report.metadata);
    json["percent"] = to_four_places(query::percent(row.self, report.metadata.total));
    if (report.lines)
      json["lines"] = lines_json(report.caller_lines, row.site.name, report.metadata);
  }
  return rows;
}

// Flat, because parsers limit nesting to less than the depth of real stacks.
Json graph_json(const std::vector<query::Site>& sites, Json nodes, bool pruned) {
  Json graph = {{"frames", Json::array()}};
  for (const query::Site& site : sites) graph["frames"].push_back(site_json(site, false));
  graph["nodes"] = std::move(nodes);
  graph["pruned"] = pruned;
  return graph;
}

Json deploy_json(const query::Deploy& deploy) {
  return {{"time", format_utc(deploy.time)},
          {"version", deploy.version},
          {"previous_version", deploy.previous_version}};
}

Json side_json(const query::DiffSide& side) {
  Json json = metadata_json(side.metadata);
  json["has_interpreter"] = side.has_interpreter;
  json["title"] = text_or_null(side.title);
  json["instances"] = side.presence.instances;
  json["cores_per_instance"] = rounded_or_null(side.cores(side.metadata.total));
  json["load_per_instance"] = rounded_or_null(side.load(side.metadata.total));
  return json;
}

// `kind` is empty for self, and "total_" for total.
void add_shift(Json& json, std::string_view kind, const query::Shift& shift,
               const query::Diff& diff) {
  const auto add_side = [&](std::string_view name, const query::DiffSide& side, int64_t value) {
    json[fmt::format("{}_{}", name, kind.empty() ? "self" : "total")] =
        value_json(value, side.metadata);
    json[fmt::format("{}_{}percent", name, kind)] =
        to_four_places(query::percent(value, side.metadata.total));
    json[fmt::format("{}_{}cores", name, kind)] = rounded_or_null(side.cores(value));
    json[fmt::format("{}_{}load", name, kind)] = rounded_or_null(side.load(value));
  };
  add_side("base", diff.base, shift.base);
  add_side("new", diff.next, shift.next);
  json[fmt::format("{}change", kind)] = to_four_places(shift.points);
  json[fmt::format("{}noise", kind)] = rounded_or_null(shift.noise);
  json[fmt::format("{}within_noise", kind)] = shift.within_noise();
}

Json change_json(const query::Change& change, const query::Diff& diff) {
  Json json = site_json(change.site, diff.next.lines.has_value());
  add_shift(json, "", change.self, diff);
  add_shift(json, "total_", change.total, diff);
  if (diff.base.lines && diff.next.lines) {
    json["base_lines"] = lines_json(*diff.base.lines, change.site.name, diff.base.metadata);
    json["new_lines"] = lines_json(*diff.next.lines, change.site.name, diff.next.metadata);
  }
  return json;
}

Json finding_json(const query::Finding& finding, const query::Diff& diff) {
  Json json = site_json(finding.site, true);
  json["trend"] = trend_word(finding.trend);
  if (!finding.was.empty()) json["was"] = finding.was;
  if (!finding.callee.empty()) json["callee"] = finding.callee;
  const auto add_side = [&](std::string_view name, const query::DiffSide& side, int64_t value) {
    json[fmt::format("{}_percent", name)] =
        to_four_places(query::percent(value, side.metadata.total));
    json[fmt::format("{}_cores", name)] = rounded_or_null(side.cores(value));
    json[fmt::format("{}_load", name)] = rounded_or_null(side.load(value));
  };
  add_side("base", diff.base, finding.base);
  add_side("new", diff.next, finding.next);
  json["change"] = to_four_places(finding.points);
  json["noise"] = diff.knows_noise() ? rounded_or_null(finding.noise) : Json();
  return json;
}

Json groups_json(std::span<const query::Change> groups, const query::Diff& diff) {
  Json rows = Json::array();
  for (const query::Change& group : groups)
    add_shift(rows.emplace_back(Json{{"value", text_or_null(group.site.name)}}), "total_",
              group.total, diff);
  return rows;
}

Json verdict_json(const query::Diff& diff) {
  const query::Verdict& verdict = diff.verdict;
  Json findings = Json::array();
  for (const query::Finding& finding : shown_findings(verdict))
    findings.push_back(finding_json(finding, diff));
  return {
      {"outcome", outcome_word(verdict.outcome)},
      {"headline", verdict_headline(diff)},
      {"notes", verdict_notes(diff)},
      {"work",
       verdict.outcome == query::Outcome::Undecided ? Json() : rounded_or_null(verdict.best.work)},
      {"findings", std::move(findings)},
      {"endpoints", groups_json(diff.endpoints, diff)}};
}

Json comparison_json(const query::Diff& diff, size_t top) {
  const char* amount = diff.load_unit == "cores" ? "cores" : "amount";
  Json metadata = {{"by", diff.by == query::Measure::Share ? "share" : amount},
                   {"load_unit", diff.load_unit},
                   {"base", side_json(diff.base)},
                   {"new", side_json(diff.next)},
                   {"deploy", diff.deploy ? deploy_json(*diff.deploy) : Json()}};
  Json data = {{"metadata", std::move(metadata)},
               {"verdict", verdict_json(diff)},
               {"renamed", Json::array()},
               {"changes", Json::array()}};
  if (!diff.group_key.empty()) {
    data["group_by"] = diff.group_key;
    data["groups"] =
        groups_json(std::span(diff.groups).first(std::min(top, diff.groups.size())), diff);
  }
  for (const auto& [base, next] : diff.renamed)
    data["renamed"].push_back({{"base", base}, {"new", next}});
  for (const query::Change& change : diff.changes | std::views::take(top)) {
    data["changes"].push_back(change_json(change, diff));
  }
  Json& callers = data["callers"] = Json::array();
  for (const query::Change& change : diff.callers | std::views::take(top)) {
    Json& json = callers.emplace_back(site_json(change.site, diff.next.lines.has_value()));
    json["base_load"] = rounded_or_null(diff.base.load(change.self.base));
    json["new_load"] = rounded_or_null(diff.next.load(change.self.next));
    json["change"] = to_four_places(change.self.points);
    json["within_noise"] = change.self.within_noise();
  }
  return data;
}

Json regressions_json(const std::vector<query::Regression>& findings, const query::Diff& diff) {
  Json rows = Json::array();
  for (const query::Regression& finding : findings) {
    rows.emplace_back(change_json(finding.change, diff))["in_callees"] = finding.in_callees;
  }
  return rows;
}

Json series_json(const query::TimelineSeries& series, const query::Metadata& metadata) {
  Json json = with_load({{"name", text_or_null(series.name)},
                         {"rest", series.is_rest},
                         {"total", value_json(series.total, metadata)}},
                        metadata, series.total, metadata.load_time());
  Json& points = json["points"] = Json::array();
  for (const query::TimelinePoint& point : series.points) {
    points.push_back(
        with_load({{"time", format_utc(point.start)}, {"value", value_json(point.value, metadata)}},
                  metadata, point.value, point.length));
  }
  return json;
}

Json project_plan_json(const query::Gate& gate, const std::string& project) {
  const query::Plan& plan = gate.plans().of(project);
  const auto unless_file = [&](Json value) {
    return gate.source().is_file() ? Json() : std::move(value);
  };
  return {{"project", text_or_null(project)},
          {"tier", unless_file(plan.tier)},
          {"retention_seconds", unless_file(whole_seconds(plan.retention))},
          {"earliest", unless_file(format_utc(plan.earliest(gate.now())))}};
}

Json report_json(const query::Report& report) {
  Json nodes = Json::array();
  std::vector<uint32_t> places;
  for (const query::FlameNode& node : report.flame.nodes) {
    places.push_back(node.place);
    nodes.push_back(Json::array({node.depth, node.site, value_json(node.self, report.metadata),
                                 value_json(node.total, report.metadata)}));
  }
  Json data = {{"metadata", metadata_json(report.metadata)}, {"top", top_json(report)}};
  data["metadata"]["has_interpreter"] = report.has_interpreter;
  data["callers"] = callers_json(report);
  Json& graph = data["flamegraph"] =
      graph_json(report.flame.sites, std::move(nodes), report.flame.pruned);
  if (report.lines) {
    add_locations(graph, report.flame.sites, report.flame.places, places);
    const std::vector<std::string> packages = query::packages_of(report.flame);
    for (size_t site = 0; site < packages.size(); ++site) {
      if (!packages[site].empty()) graph["frames"][site]["package"] = packages[site];
    }
  }
  return data;
}

Json diff_json(const query::Diff& diff, size_t top) {
  Json nodes = Json::array();
  std::vector<uint32_t> places;
  const query::Metadata& before = diff.base.metadata;
  const query::Metadata& after = diff.next.metadata;
  for (const auto& [base, next, shift] : diff.nodes) {
    places.push_back(next.place);
    nodes.push_back(Json::array({base.depth, base.site, value_json(base.self, before),
                                 value_json(base.total, before), value_json(next.self, after),
                                 value_json(next.total, after)}));
  }
  Json data = comparison_json(diff, top);
  data["flamegraph"] = graph_json(diff.sites, std::move(nodes), diff.pruned);
  if (diff.next.lines) add_locations(data["flamegraph"], diff.sites, diff.places, places);
  return data;
}

}  // namespace

std::string json_report(const query::Report& report, const query::Report* all_frames) {
  Json answer;
  answer["data"] = report_json(report);
  if (all_frames != nullptr) answer["all_frames"] = report_json(*all_frames);
  return json_line(answer);
}

std::string json_diff(const query::Diff& diff, size_t top, const query::Diff* all_frames) {
  Json answer;
  answer["data"] = diff_json(diff, top);
  if (all_frames != nullptr) answer["all_frames"] = diff_json(*all_frames, top);
  return json_line(answer);
}

std::string json_check(const query::Diff& diff, const query::Check& check, size_t top) {
  Json data = comparison_json(diff, top);
  data["passed"] = check.regressions.empty();
  data["max_increase"] = check.limits.max_increase;
  data["regressions"] = regressions_json(check.regressions, diff);
  data["unproven"] = regressions_json(check.unproven, diff);
  return data_line(std::move(data));
}

std::string json_timeline(const query::Timeline& timeline) {
  Json data = {{"metadata", metadata_json(timeline.metadata)},
               {"group_by", timeline.group_by},
               {"step_seconds", whole_seconds(timeline.step)},
               {"series", Json::array()},
               {"deploys", Json::array()}};
  for (const auto& series : timeline.series)
    data["series"].push_back(series_json(series, timeline.metadata));
  for (const auto& deploy : timeline.deploys) data["deploys"].push_back(deploy_json(deploy));
  return data_line(std::move(data));
}

std::string json_groups(const query::Groups& groups) {
  const query::Metadata& metadata = groups.metadata;
  Json data = {
      {"metadata", metadata_json(metadata)}, {"group_by", groups.key}, {"groups", Json::array()}};
  for (const auto& [value, total] : groups.rows) {
    data["groups"].push_back(
        with_load({{"value", text_or_null(value)},
                   {"total", value_json(total, metadata)},
                   {"percent", to_four_places(query::percent(total, metadata.total))}},
                  metadata, total, metadata.load_time()));
  }
  return data_line(std::move(data));
}

std::string json_services(const query::Services& services) {
  const query::Metadata& metadata = services.metadata;
  Json data = {{"metadata", metadata_json(metadata)}, {"services", Json::array()}};
  for (const query::ServiceRow& row : services.rows) {
    Json& json =
        data["services"].emplace_back(with_load({{"name", text_or_null(row.name)},
                                                 {"project", text_or_null(row.project)},
                                                 {"total", value_json(row.total, metadata)}},
                                                metadata, row.total, row.load_time));
    json["load_seconds"] = load_seconds_json(metadata, row.load_time);
    json["instances"] = row.instances;
    json["versions"] = row.versions;
    Json& types = json["types"] = Json::array();
    for (const TypeName& type : row.types) types.push_back(type.text());
  }
  return data_line(std::move(data));
}

std::string json_catalog(const query::Catalog& catalog) {
  Json data = {{"labels", Json::array()},
               {"types", texts_of(catalog.types)},
               {"truncated", catalog.truncated}};
  for (const auto& [name, values] : catalog.values) {
    data["labels"].push_back({{"name", name}, {"values", values}});
  }
  return data_line(std::move(data));
}

std::string json_plan(const query::Gate& gate, const std::string& project) {
  Json data = project_plan_json(gate, project);
  data["source"] = gate.source().kind();
  data["now"] = format_utc(gate.now());
  data["all_projects"] = gate.projects() == nullptr;
  Json& projects = data["projects"] = Json::array();
  if (gate.projects() != nullptr) {
    for (const std::string& name : *gate.projects())
      projects.push_back(project_plan_json(gate, name));
  } else {
    for (const auto& [name, plan] : gate.plans().by_project)
      projects.push_back(project_plan_json(gate, name));
  }
  return data_line(std::move(data));
}

std::string json_error(const Error& cause) {
  Json answer;
  Json& error = answer["error"];
  error["code"] = query::error_code(cause.kind).name;
  error["message"] = cause.message;
  Json& details = error["details"] = Json::object();
  for (const auto& [key, value] : cause.details) {
    details[key] = std::visit([](const auto& fact) { return Json(fact); }, value);
  }
  return json_line(answer);
}

}  // namespace wick::render
