#include "render/json_parts.hpp"

#include <cmath>

namespace wick::render {
namespace {

Json peak_json(const query::Peak& peak) {
  Json intervals = Json::array();
  for (const auto& [from, to] : peak.intervals) {
    intervals.push_back({{"from", format_utc(from)}, {"to", format_utc(to)}});
  }
  return {{"percent", peak.percent},
          {"step_seconds", whole_seconds(peak.step)},
          {"intervals", std::move(intervals)}};
}

}  // namespace

std::string json_line(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

double to_four_places(double value) {
  return std::round(value * 10'000) / 10'000;
}

Json place_json(const query::Site& site, Json json) {
  if (!site.file.empty()) json["file"] = site.file;
  if (site.line != 0) json["line"] = site.line;
  return json;
}

Json site_json(const query::Site& site, bool with_origin) {
  constexpr std::array origins = {"", "kernel", "interpreter", "standard", "library", "own"};
  Json json = place_json(site, {{"name", site.name}});
  if (with_origin && site.origin != query::Origin::None)
    json["origin"] = origins.at(static_cast<size_t>(site.origin));
  return json;
}

Json value_json(int64_t value, const query::Metadata& metadata) {
  return value % metadata.scale == 0 ? Json(value / metadata.scale)
                                     : Json(metadata.in_units(value));
}

Json rounded_or_null(std::optional<double> value) {
  if (!value) return {};
  if (std::abs(*value) >= 0.01 || std::abs(*value) < 1e-12) return to_four_places(*value);
  const double scale = std::pow(10, 2 - std::floor(std::log10(std::abs(*value))));
  return std::round(*value * scale) / scale;
}

Json load_seconds_json(const query::Metadata& metadata, Duration time) {
  if (metadata.measured.type.is_level() || !metadata.load(0, time)) return {};
  return to_four_places(std::chrono::duration<double>(time).count());
}

Json with_load(Json json, const query::Metadata& metadata, int64_t value, Duration length) {
  json["cores"] = rounded_or_null(metadata.cores(value, length));
  json["load"] = rounded_or_null(metadata.load(value, length));
  return json;
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

int64_t whole_seconds(Duration duration) {
  return duration / std::chrono::seconds(1);
}

std::string data_line(Json data) {
  Json answer;
  answer["data"] = std::move(data);
  return json_line(answer);
}

Json metadata_json(const query::Metadata& metadata) {
  const auto bound = [&](const std::optional<query::TimeRange>& range, auto member) {
    return range && range->from != WallTime() ? Json(metadata.time_text(*range.*member)) : Json();
  };
  const auto& plan = metadata.plan;
  return {{"service", text_or_null(metadata.service)},
          {"type", metadata.measured.type.text()},
          {"unit", metadata.measured.unit},
          {"from", bound(metadata.range, &query::TimeRange::from)},
          {"to", bound(metadata.range, &query::TimeRange::to)},
          {"total", value_json(metadata.total, metadata)},
          {"cores", rounded_or_null(metadata.cores(metadata.total, metadata.load_time()))},
          {"load", rounded_or_null(metadata.load(metadata.total, metadata.load_time()))},
          {"load_seconds", load_seconds_json(metadata, metadata.load_time())},
          {"load_unit", metadata.load_unit()},
          {"level", metadata.measured.type.is_level()},
          {"tier", plan ? Json(plan->tier) : Json()},
          {"retention_seconds", plan ? Json(whole_seconds(plan->retention)) : Json()},
          {"source", metadata.source},
          {"unfiltered_total", value_json(metadata.unfiltered_total, metadata)},
          {"samples", metadata.samples() ? Json(*metadata.samples()) : Json()},
          {"sampled_from", bound(metadata.sampled, &query::TimeRange::from)},
          {"sampled_to", bound(metadata.sampled, &query::TimeRange::to)},
          {"peak", metadata.peak ? peak_json(*metadata.peak) : Json()},
          {"warnings", metadata.warnings}};
}

}  // namespace wick::render
