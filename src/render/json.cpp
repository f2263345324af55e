#include "render/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

namespace wick::render {
namespace {

using Json = nlohmann::ordered_json;

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

double to_four_places(double value) {
  return std::round(value * 10'000) / 10'000;
}

Json site_json(const query::Site& site) {
  Json json = {{"name", site.name}};
  if (!site.file.empty()) json["file"] = site.file;
  if (site.line != 0) json["line"] = site.line;
  return json;
}

Json metadata_json(const query::Metadata& metadata) {
  const auto bound = [](const std::optional<query::TimeRange>& range, auto member) {
    return range && range->from != WallTime() ? Json(format_utc(*range.*member)) : Json();
  };
  const auto cores = query::cores(metadata, metadata.range);
  return {{"service", metadata.service.empty() ? Json() : Json(metadata.service)},
          {"type", metadata.measured.type},
          {"unit", metadata.measured.unit},
          {"from", bound(metadata.range, &query::TimeRange::from)},
          {"to", bound(metadata.range, &query::TimeRange::to)},
          {"total", metadata.total},
          {"cores", cores ? Json(to_four_places(*cores)) : Json()},
          // Plans belong to a server; neither history nor a file has one.
          {"tier", nullptr},
          {"retention_seconds", nullptr},
          {"source", metadata.source},
          {"unfiltered_total", metadata.unfiltered_total},
          {"sampled_from", bound(metadata.sampled, &query::TimeRange::from)},
          {"sampled_to", bound(metadata.sampled, &query::TimeRange::to)}};
}

Json top_json(const query::Report& report) {
  Json rows = Json::array();
  for (const query::TopRow& row : report.top) {
    Json& json = rows.emplace_back(site_json(row.site));
    json["self"] = row.self;
    json["total"] = row.total;
    json["self_percent"] = to_four_places(query::percent(row.self, report.metadata.total));
    json["total_percent"] = to_four_places(query::percent(row.total, report.metadata.total));
  }
  return rows;
}

// Flat, because parsers limit nesting to less than the depth of real stacks.
Json flame_json(const query::FlameTree& tree) {
  Json frames = Json::array();
  for (const query::Site& site : tree.sites) frames.push_back(site_json(site));
  Json nodes = Json::array();
  for (const query::FlameNode& node : tree.nodes) {
    nodes.push_back(Json::array({node.depth, node.site, node.self, node.total}));
  }
  return {{"frames", std::move(frames)}, {"nodes", std::move(nodes)}, {"pruned", tree.pruned}};
}

}  // namespace

std::string json_report(const query::Report& report) {
  Json answer;
  answer["data"]["metadata"] = metadata_json(report.metadata);
  answer["data"]["top"] = top_json(report);
  answer["data"]["flamegraph"] = flame_json(report.flame);
  return json_line(answer);
}

std::string json_problem(const query::Problem& problem) {
  Json answer;
  Json& error = answer["error"];
  error["code"] = query::error_code(problem.error.kind).name;
  error["message"] = problem.error.message;
  Json& details = error["details"] = Json::object();
  for (const auto& [key, value] : problem.details) {
    details[key] = std::visit([](const auto& fact) { return Json(fact); }, value);
  }
  return json_line(answer);
}

}  // namespace wick::render
