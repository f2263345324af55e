#include "base/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace wick {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

bool is_continuation(char byte) {
  return (static_cast<uint8_t>(byte) & 0xC0) == 0x80;
}

bool moves_the_cursor(uint32_t value) {
  return value < 0x20 || (value >= 0x7F && value <= 0x9F) || (value >= 0x2028 && value <= 0x202E) ||
         (value >= 0x2066 && value <= 0x2069);
}

std::string clean(std::string_view text, bool escape_controls) {
  std::string cleaned;
  cleaned.reserve(text.size());
  while (!text.empty()) {
    const CodePoint point = first_code_point(text);
    if (point.size == 0) {
      cleaned += replacement_character;
    } else if (escape_controls && moves_the_cursor(point.value)) {
      cleaned += point.value < 0x80 ? fmt::format("\\x{:02x}", point.value)
                                    : fmt::format("\\u{:04x}", point.value);
    } else {
      cleaned += text.substr(0, point.size);
    }
    text.remove_prefix(point.size == 0 ? 1 : point.size);
  }
  return cleaned;
}

}  // namespace

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return {};
  uint32_t value = lead & (0x7FU >> size);
  for (size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return {};
    value = value << 6 | (static_cast<uint8_t>(text[i]) & 0x3FU);
  }
  constexpr std::array<uint32_t, 5> shortest_form = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < shortest_form[size] || value > 0x10FFFF || surrogate) return {};
  return {value, size};
}

void append_utf8(std::string& text, uint32_t character) {
  if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000)) character = 0xfffd;
  const int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  constexpr std::array<uint32_t, 4> leads = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(leads[more] | character >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> 6 * i & 63));
}

std::string from_utf16(std::u16string_view units) {
  std::string text;
  for (size_t i = 0; i < units.size(); ++i) {
    char32_t code = units[i];
    if (code >> 10 == 0x36 && i + 1 < units.size() && units[i + 1] >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ff));
    }
    append_utf8(text, code);
  }
  return text;
}

std::string repair_utf8(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](char byte) { return (byte & 0x80) == 0; });
  return is_ascii ? std::string(text) : clean(text, false);
}

std::string printable(std::string_view text) {
  return clean(text, true);
}

std::string_view cut_utf8(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  while (limit > 0 && is_continuation(text[limit])) --limit;
  return text.substr(0, limit);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  while (true) {
    const size_t end = text.find(separator);
    fields.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return fields;
    text.remove_prefix(end + 1);
  }
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace wick
