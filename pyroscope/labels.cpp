#include "pyroscope/labels.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "http/url.hpp"
#include "profile/own_code.hpp"
#include "pyroscope/limits.hpp"
#include "pyroscope/selector.hpp"

namespace wick::pyroscope {
namespace {

// These can be done without, so the user's own come before them.
constexpr auto spare_labels = std::to_array<std::string_view>(
    {"service_repository", "service_git_ref", own_code_label, "workload"});

// The grammar has no escapes: ',' and '}' end a value, and outer blanks are lost. Percent signs
// stand in, so that values that differ stay apart.
std::string ingest_value(std::string_view value) {
  std::string written;
  for (size_t i = 0; i < value.size(); ++i) {
    const std::string_view byte = value.substr(i, 1);
    const bool outer_blank = (i == 0 || i + 1 == value.size()) && trim(byte).empty();
    if (byte == "," || byte == "}" || outer_blank) {
      written += http::percent_encode(byte);
    } else {
      written += byte;
    }
  }
  return std::string(cut_utf8(written, limits::label_value_bytes));
}

}  // namespace

std::string label_name(std::string_view given) {
  std::string name(given);
  for (char& byte : name) {
    if (!http::is_word({&byte, 1}, "")) byte = '_';
  }
  // The server acts on these names: with profile_id, /ingest discards the upload.
  const bool reserved = name.starts_with("__") || name == "profile_id" || name == producer_label;
  if (reserved || name.empty() || (name[0] >= '0' && name[0] <= '9')) name.insert(0, "label_");
  return name.substr(0, limits::label_name_bytes);
}

Labels series_labels(const Labels& labels) {
  Labels series;
  const auto add = [&series](std::string_view name, std::string_view value) {
    if (value.empty() || series.size() + protocol_labels >= limits::labels) return;
    series.emplace(label_name(name), cut_utf8(repair_utf8(value), limits::label_value_bytes));
  };
  const auto add_found = [&](const auto& names) {
    for (const std::string_view name : names) {
      if (const auto found = labels.find(name); found != labels.end()) add(name, found->second);
    }
  };
  add_found(standard_labels);
  add("service_name", "unknown_service");
  for (const auto& [name, value] : labels) {
    if (std::ranges::find(spare_labels, name) == spare_labels.end()) add(name, value);
  }
  add_found(spare_labels);
  return series;
}

Labels ingested_labels(Labels series) {
  for (auto& [name, value] : series) value = ingest_value(value);
  return series;
}

std::string ingest_name(Labels series) {
  // A service whose name does not fit the place before the braces travels as a label.
  std::string name = "wick";
  if (http::is_word(series["service_name"], "_./-")) name = series.extract("service_name").mapped();
  name += ".cpu{";
  for (const auto& [key, value] : ingested_labels(std::move(series))) {
    name += fmt::format("{}={},", key, value);
  }
  if (name.ends_with(',')) name.pop_back();
  return name + "}";
}

}  // namespace wick::pyroscope
