#include "pyroscope/sample_labels.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "profile/sample_labels.hpp"
#include "pyroscope/configuration.hpp"
#include "pyroscope/labels.hpp"
#include "pyroscope/query_client.hpp"

namespace wick::pyroscope {
namespace {

constexpr size_t max_status_bytes = 1 << 20;

// Major and minor. A build from source has none.
std::pair<int, int> release_in(const std::string& build_info) {
  auto page = nlohmann::json::parse(build_info, nullptr, false);
  if (!page.is_object() || !page["data"].is_object() || !page["data"]["version"].is_string())
    return {};
  std::string version = page["data"]["version"];
  if (version.starts_with('v')) version.erase(0, 1);
  const auto parts = split(version, '.');
  if (parts.size() < 3) return {};
  return {parse_integer<int>(parts[0]).value_or(0), parse_integer<int>(parts[1]).value_or(0)};
}

}  // namespace

Abilities ask_abilities(Connection& connection) {
  const auto page = [](const char* path) {
    return Call{.path = path, .max_reply_bytes = max_status_bytes, .is_get = true};
  };
  const std::array calls = {page("/api/v1/status/buildinfo"), page(configuration_path),
                            querier_call(spans_method, "", max_status_bytes)};
  std::array<Reply, calls.size()> replies;
  connection.send(calls, [&](size_t call, Reply reply) { replies.at(call) = std::move(reply); });
  const auto release = release_in(replies[0].body);
  // The query came in 1.2, with the ids. Only a server that has it complains of an empty one.
  const bool has_query =
      replies[2].verdict == Verdict::Refused || replies[2].verdict == Verdict::Accepted;
  const bool is_v2 = parse_configuration(replies[1].body).index_lags;
  return {.keeps_span_ids =
              release != std::pair(0, 0) ? release >= std::pair(1, 2) : has_query || is_v2,
          .keeps_trace_ids = release >= std::pair(2, 1),
          .limits_series =
              !is_v2 || replies[1].body.find("architecture_storage: v2") == std::string::npos,
          .has_answered = std::ranges::none_of(
              replies, [](const Reply& reply) { return reply.verdict == Verdict::Unavailable; })};
}

LabelSet LabelPolicy::series_labels_of(const Profile& profile, LabelSetId labels) const {
  LabelSet kept;
  if (!makes_series) return kept;
  const bool is_event = profile.value_type.type.is_event();
  for (const SampleLabel& label : profile.label_sets[labels]) {
    const std::string& key = profile.strings[label.key];
    const bool is_usual = key == endpoint_label || key == span_name_label ||
                          (is_event && (key == signal_label || key == limit_label));
    const bool has_room = profile.labels.size() + protocol_labels + kept.size() < limits::labels;
    if ((is_usual || std::ranges::count(listed, key) != 0) && has_room && !is_id_label(key))
      kept.push_back(label);
  }
  return kept;
}

bool LabelPolicy::splits(const Profile& profile) const {
  for (LabelSetId labels = 1; labels < profile.label_sets.size(); ++labels) {
    if (!series_labels_of(profile, labels).empty()) return true;
  }
  return false;
}

std::vector<std::string_view> LabelPolicy::ids() const {
  std::vector<std::string_view> keys;
  if (server.keeps_span_ids || std::ranges::count(listed, span_id_label) != 0)
    keys.push_back(span_id_label);
  if (server.keeps_trace_ids || std::ranges::count(listed, trace_id_label) != 0)
    keys.push_back(trace_id_label);
  return keys;
}

}  // namespace wick::pyroscope
