#include "formats/wide_text.hpp"

// Not iconv, which loads these encodings from modules that a static program cannot use.
#include <unistr.h>

#include <algorithm>
#include <array>
#include <vector>

namespace wick::formats {
namespace {

using namespace std::string_view_literals;

constexpr WideEncoding utf16le{"\xFF\xFE", "UTF-16LE", std::endian::little};
constexpr WideEncoding utf16be{"\xFE\xFF", "UTF-16BE", std::endian::big};
constexpr WideEncoding utf32le{"\xFF\xFE\0\0"sv, "UTF-32LE", std::endian::little};
constexpr WideEncoding utf32be{"\0\0\xFE\xFF"sv, "UTF-32BE", std::endian::big};

template <typename Unit, auto find_invalid, auto convert>
Result<std::string> convert_units(std::string_view bytes, const WideEncoding& encoding) {
  std::vector<Unit> units(bytes.size() / sizeof(Unit));
  for (size_t i = 0; i < units.size(); ++i) {
    std::array<char, sizeof(Unit)> unit{};
    bytes.copy(unit.data(), unit.size(), i * unit.size());
    if (encoding.order != std::endian::native) std::ranges::reverse(unit);
    units[i] = std::bit_cast<Unit>(unit);
  }
  const Unit* first = units.data();
  const Unit* invalid = find_invalid(first, units.size());
  if (invalid != nullptr || bytes.size() % sizeof(Unit) != 0) {
    const auto lines = std::count(first, invalid != nullptr ? invalid : first + units.size(), '\n');
    return fail(ErrorKind::Invalid, "line {}: not valid {}", lines + 1, encoding.name);
  }
  // The converter wants room for six bytes at every step, or else allocates.
  std::string text(bytes.size() * 3 / 2 + 6, '\0');
  size_t size = text.size();
  convert(first, units.size(), reinterpret_cast<uint8_t*>(text.data()), &size);
  text.resize(size);
  return text;
}

}  // namespace

const WideEncoding* wide_encoding(std::string_view bytes) {
  // UTF-32LE comes before UTF-16LE, whose mark is a prefix of its own.
  for (const WideEncoding* encoding : {&utf32le, &utf32be, &utf16le, &utf16be}) {
    if (bytes.starts_with(encoding->mark)) return encoding;
  }
  // With no mark: in mostly Latin text, every other byte is zero and its neighbour is not.
  const size_t pairs = std::min<size_t>(bytes.size(), 512) / 2;
  size_t little = 0;
  size_t big = 0;
  for (size_t i = 0; i < pairs * 2; i += 2) {
    little += bytes[i] != 0 && bytes[i + 1] == 0 ? 1 : 0;
    big += bytes[i] == 0 && bytes[i + 1] != 0 ? 1 : 0;
  }
  if (little * 3 > pairs * 2) return &utf16le;
  return big * 3 > pairs * 2 ? &utf16be : nullptr;
}

Result<std::string> to_utf8(std::string_view bytes, const WideEncoding& encoding) {
  // The mark is one unit.
  return encoding.mark.size() == sizeof(uint16_t)
             ? convert_units<uint16_t, u16_check, u16_to_u8>(bytes, encoding)
             : convert_units<uint32_t, u32_check, u32_to_u8>(bytes, encoding);
}

}  // namespace wick::formats
