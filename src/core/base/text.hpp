// Making other people's bytes safe to store, send and show.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

struct CodePoint {
  uint32_t value = 0;
  size_t size = 0;  // in bytes; 0 if they are not well-formed UTF-8
};

// `text` may not be empty.
CodePoint first_code_point(std::string_view text);

// A surrogate, or a number that is no character, becomes U+FFFD.
void append_utf8(std::string& text, uint32_t character);
std::string from_utf16(std::u16string_view units);

// Each byte that is not part of a well-formed UTF-8 sequence becomes U+FFFD.
std::string repair_utf8(std::string_view text);

// Valid UTF-8 in which control and direction-changing characters are written as \xNN or \uNNNN.
std::string printable(std::string_view text);

// At most `limit` bytes of valid UTF-8, cut between characters.
std::string_view cut_utf8(std::string_view text, size_t limit);

// Keeps empty fields: "a,,b" has three.
std::vector<std::string_view> split(std::string_view text, char separator);

// Without leading and trailing ASCII white space.
std::string_view trim(std::string_view text);

// What follows the last slash.
std::string_view base_name(std::string_view path);

// The whole of `text` as an integer.
template <typename T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const auto parsed = std::from_chars(text.begin(), text.end(), value, base);
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) return std::nullopt;
  return value;
}

}  // namespace wick
