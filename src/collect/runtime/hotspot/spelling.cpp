#include "runtime/hotspot/spelling.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdef";

// What follows `marker` is dropped where it is made of `digits`.
struct Numbered {
  std::string_view marker;
  std::string_view digits;
  size_t kept;  // of the marker
};

constexpr std::array<Numbered, 9> numbered_classes = {{
    {"+0x", hex_digits, 0},  // every hidden class
    {"$$Lambda$", decimal_digits, 8},
    {"/$Proxy", decimal_digits, 7},
    {"jdk/proxy", decimal_digits, 9},
    {"/GeneratedMethodAccessor", decimal_digits, 24},
    {"/GeneratedConstructorAccessor", decimal_digits, 29},
    {"/GeneratedSerializationConstructorAccessor", decimal_digits, 42},
    {"CGLIB$$", hex_digits, 5},
    {"$$InjectedInvoker_0x", hex_digits, 17},
}};

void drop_number(std::string& name, const Numbered& rule) {
  const size_t marker = name.rfind(rule.marker);
  if (marker == std::string::npos) return;
  const size_t first = marker + rule.marker.size();
  const size_t end = std::min(name.find_first_not_of(rule.digits, first), name.size());
  if (end == first || (end < name.size() && name[end] != '/')) return;
  name.erase(marker + rule.kept, end - marker - rule.kept);
}

}  // namespace

std::string from_java_utf8(std::string_view text) {
  std::string converted;
  for (size_t i = 0; i < text.size();) {
    const auto byte = [&](size_t k) -> uint32_t { return static_cast<uint8_t>(text[i + k]); };
    if (i + 6 > text.size() || byte(0) != 0xed || byte(1) >> 4 != 0xa || byte(3) != 0xed ||
        byte(4) >> 4 != 0xb) {
      converted += text[i++];
      continue;
    }
    const uint32_t code = 0x10000 + ((byte(1) & 15) << 16 | (byte(2) & 63) << 10 |
                                     (byte(4) & 15) << 6 | (byte(5) & 63));
    converted += static_cast<char>(0xf0 | code >> 18);
    for (const int shift : {12, 6, 0}) converted += static_cast<char>(0x80 | (code >> shift & 63));
    i += 6;
  }
  return repair_utf8(converted);
}

std::string format_method(std::string_view class_name, std::string_view method_name) {
  std::string name(class_name);
  for (const Numbered& rule : numbered_classes) drop_number(name, rule);
  std::ranges::replace(name, '/', '.');
  return from_java_utf8(name.append(".").append(method_name));
}

std::string format_stub(std::string_view name) {
  return repair_utf8(trim(name.substr(0, name.find_first_of("(@")))) + " [stub]";
}

}  // namespace wick::runtime::hotspot
