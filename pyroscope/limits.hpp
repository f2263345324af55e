// What a Pyroscope with default settings takes. Past some of these it loses data and answers 200.
#pragma once

#include <chrono>
#include <cstddef>

namespace wick::pyroscope::limits {

// Uncompressed. Under half the server's burst, and under nginx's default limit on a body.
constexpr size_t request_bytes = 1'000'000;
constexpr size_t samples = 16'000;
constexpr size_t stack_depth = 1'000;
constexpr size_t string_bytes = 65'535;
constexpr size_t folded_line_bytes = 65'535;

constexpr size_t labels = 30;
constexpr size_t label_name_bytes = 1'024;
constexpr size_t label_value_bytes = 2'048;

constexpr std::chrono::hours profile_age{1};

constexpr std::chrono::hours query_length{24};
constexpr std::chrono::days query_lookback{7};
constexpr long graph_nodes = 1 << 20;

}  // namespace wick::pyroscope::limits
