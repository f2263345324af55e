// Which request a moment belongs to. Nearly every sample has ids of its own, so they are kept
// with its timing, and not among its labels. Plain data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace wick {

using TraceId = std::array<uint8_t, 16>;
using SpanId = std::array<uint8_t, 8>;

// All zeros is no id.
struct SpanIds {
  TraceId trace{};
  SpanId span{};
  SpanId root{};  // the outermost span in that process

  auto operator<=>(const SpanIds&) const = default;

  // In lower-case hex. Empty if there is none, or the key is not one of id_labels.
  std::string label(std::string_view key) const;
};

// Fills `id` from exactly as many hex digits as it takes.
bool parse_id(std::string_view text, std::span<uint8_t> id);

}  // namespace wick
