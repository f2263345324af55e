#include "profile/span_ids.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "profile/sample_labels.hpp"

namespace wick {

std::string SpanIds::label(std::string_view key) const {
  std::span<const uint8_t> id;
  if (key == trace_id_label) id = trace;
  if (key == span_id_label) id = span;
  if (key == root_span_id_label) id = root;
  if (std::ranges::all_of(id, [](uint8_t byte) { return byte == 0; })) return {};
  return fmt::format("{:02x}", fmt::join(id, ""));
}

bool parse_id(std::string_view text, std::span<uint8_t> id) {
  if (text.size() != 2 * id.size()) return false;
  for (size_t at = 0; at < id.size(); ++at) {
    const auto byte = parse_integer<uint8_t>(text.substr(2 * at, 2), 16);
    if (!byte) return false;
    id[at] = *byte;
  }
  return true;
}

}  // namespace wick
