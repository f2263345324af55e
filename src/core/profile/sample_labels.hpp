// The labels that Wick gives to single samples. A Go program may add keys of its own.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace wick {

inline constexpr std::string_view thread_label = "thread";
inline constexpr std::string_view endpoint_label = "endpoint";
inline constexpr std::string_view span_name_label = "span_name";

inline constexpr std::string_view trace_id_label = "trace_id";
inline constexpr std::string_view span_id_label = "span_id";
inline constexpr std::string_view root_span_id_label = "root_span_id";
inline constexpr std::array id_labels = {trace_id_label, span_id_label, root_span_id_label};
// No sample has it. In a query it matches either of the last two.
inline constexpr std::string_view any_span_label = "__span";

// Of events.
inline constexpr std::string_view signal_label = "signal";
inline constexpr std::string_view limit_label = "limit";  // in bytes, or in cores

// In place of a value past the limit on distinct ones.
inline constexpr std::string_view other_values = "[other]";

constexpr bool is_id_label(std::string_view key) {
  return key == any_span_label || std::ranges::find(id_labels, key) != id_labels.end();
}

constexpr bool is_own_sample_label(std::string_view key) {
  return key == thread_label || key == endpoint_label || key == span_name_label || is_id_label(key);
}

}  // namespace wick
