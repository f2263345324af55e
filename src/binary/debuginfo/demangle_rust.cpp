#include "debuginfo/demangle_rust.hpp"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.hpp"

namespace wick::debuginfo {
namespace {

// The character that "$NAME$" stands for.
std::optional<uint32_t> legacy_escape(std::string_view name) {
  constexpr std::array names = {"SP", "BP", "RF", "LT", "GT", "LP", "RP", "C"};
  constexpr std::string_view characters = "@*&<>(),";
  if (const auto found = std::ranges::find(names, name); found != names.end()) {
    return static_cast<uint8_t>(characters[found - names.begin()]);
  }
  if (!name.starts_with('u')) return std::nullopt;
  const auto code = parse_integer<uint32_t>(name.substr(1), 16);
  return code && *code >= ' ' && *code <= 0x10ffff ? code : std::nullopt;
}

void append_legacy_part(std::string& text, std::string_view part) {
  if (part.starts_with("_$")) part.remove_prefix(1);
  while (!part.empty()) {
    const size_t close = part.starts_with('$') ? part.find('$', 1) : part.npos;
    const auto code = close == part.npos ? std::nullopt : legacy_escape(part.substr(1, close - 1));
    if (code) {
      append_utf8(text, *code);
      part.remove_prefix(close + 1);
    } else if (part.starts_with("..")) {
      text += "::";
      part.remove_prefix(2);
    } else {
      text += part.front();
      part.remove_prefix(1);
    }
  }
}

std::optional<std::string> demangle_legacy(std::string_view rest) {
  std::vector<std::string_view> parts;
  while (!rest.starts_with('E')) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const auto length = parse_integer<size_t>(rest.substr(0, digits));
    if (!length || *length > rest.size() - digits) return std::nullopt;
    parts.push_back(rest.substr(digits, *length));
    rest.remove_prefix(digits + *length);
  }
  const bool hashed = parts.size() > 1 && parts.back().size() == 17 && parts.back()[0] == 'h' &&
                      parse_integer<uint64_t>(parts.back().substr(1), 16);
  if (!hashed || (rest != "E" && !rest.starts_with("E."))) return std::nullopt;
  parts.pop_back();
  std::string name;
  for (const std::string_view part : parts) {
    if (!name.empty()) name += "::";
    append_legacy_part(name, part);
  }
  return name;
}

// Keeps the brackets of "<T as Trait>", which follow no name, and drops those of "Vec<u8>" and
// "sort::<u8>" with their contents.
std::string without_generic_arguments(std::string_view name) {
  std::string text;
  size_t depth = 0;
  char previous = ' ';
  for (const char letter : name) {
    if (depth > 0) {
      depth += letter == '<';
      depth -= letter == '>' && previous != '-';
    } else if (letter == '<' && std::string_view(" <([&").find(previous) == name.npos) {
      if (text.ends_with("::")) text.resize(text.size() - 2);
      depth = 1;
    } else {
      text += letter;
    }
    previous = letter;
  }
  return text;
}

std::optional<std::string> demangle_v0(std::string_view symbol) {
  const std::unique_ptr<char, decltype(&std::free)> full(
      llvm::rustDemangle(symbol.substr(0, symbol.find('.'))), &std::free);
  if (!full) return std::nullopt;
  std::string name = without_generic_arguments(full.get());
  // "<db::Table>::scan" is "db::Table::scan" in the source and in the legacy mangling.
  const size_t close = name.find_first_of("<> &*[(", 1);
  if (name.starts_with('<') && close != name.npos && name[close] == '>') {
    name.erase(close, 1).erase(0, 1);
  }
  return name;
}

}  // namespace

std::optional<std::string> demangle_rust(std::string_view symbol) {
  if (symbol.starts_with("_R")) return demangle_v0(symbol);
  if (symbol.starts_with("_ZN")) return demangle_legacy(symbol.substr(3));
  return std::nullopt;
}

}  // namespace wick::debuginfo
