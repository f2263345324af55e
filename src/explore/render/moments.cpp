#include "render/moments.hpp"

#include "render/amounts.hpp"
#include "render/json_parts.hpp"

namespace wick::render {
namespace {

using query::Episode;
using std::chrono::milliseconds;

std::string episodes_text(std::span<const Episode> episodes, const Terminal& terminal) {
  std::string text;
  for (const Episode& each : episodes) {
    const std::string length = fmt::format("{:>6} ms  ", each.time.length() / milliseconds(1));
    text += length + fit(terminal, site_label(terminal, each.function), length.size()) + "\n";
    std::vector<std::string> parts = {
        fmt::format("{:{}}from {}", "", length.size(), format_utc_ms(each.time.from))};
    if (each.times > 1) parts.push_back(fmt::format("the longest of {}", each.times));
    if (!each.thread.empty()) parts.push_back("thread " + each.thread);
    if (!each.endpoint.empty()) parts.push_back(each.endpoint);
    if (!each.trace_id.empty()) parts.push_back("trace " + each.trace_id);
    text += dotted_line(terminal, ink::dim, parts);
  }
  return text.empty() ? "None.\n" : text;
}

Json pairs_json(const std::map<int64_t, int64_t>& values) {
  Json pairs = Json::array();
  for (const auto& [at, value] : values) pairs.push_back(Json::array({at, value}));
  return pairs;
}

Json episodes_json(std::span<const Episode> episodes) {
  Json rows = Json::array();
  for (const Episode& each : episodes) {
    rows.push_back({{"from", format_utc_ms(each.time.from)},
                    {"to", format_utc_ms(each.time.to)},
                    {"milliseconds", each.time.length() / milliseconds(1)},
                    {"function", site_json(each.function, false)},
                    {"times", each.times},
                    {"thread", text_or_null(each.thread)},
                    {"endpoint", text_or_null(each.endpoint)},
                    {"trace_id", text_or_null(each.trace_id)}});
  }
  return rows;
}

}  // namespace

std::string text_moments(const query::Moments& moments, const Terminal& terminal) {
  std::string text = heading(moments.metadata, terminal, "all services", "moments") + "\n";
  if (moments.metadata.measured.type == ProfileType::Cpu) {
    text += dotted_line(terminal, ink::bold,
                        {"Longest bursts, in which one function kept a thread busy"});
    text += episodes_text(moments.bursts, terminal) + "\n";
  }
  text += dotted_line(terminal, ink::bold, {"Longest single waits"});
  text += moments.waits_type ? episodes_text(moments.waits, terminal)
                             : "They are collected with --type wall.\n";
  return text + "\n" + footer(moments.metadata, terminal);
}

std::string json_moments(const query::Moments& moments) {
  Json data = {
      {"metadata", metadata_json(moments.metadata)},
      {"start", format_utc(moments.start)},
      {"heat_milliseconds", query::heat_row / milliseconds(1)},
      {"heat", pairs_json(moments.heat)},
      {"step_milliseconds", moments.step / milliseconds(1)},
      {"threads", Json::array()},
      {"bursts", episodes_json(moments.bursts)},
      {"waits", moments.waits_type ? episodes_json(moments.waits) : Json()},
      {"waits_type", moments.waits_type ? Json(TypeName(*moments.waits_type).text()) : Json()}};
  for (const query::ThreadRow& row : moments.threads)
    data["threads"].push_back(
        {{"name", text_or_null(row.name)}, {"total", row.total}, {"steps", pairs_json(row.steps)}});
  return data_line(std::move(data));
}

}  // namespace wick::render
