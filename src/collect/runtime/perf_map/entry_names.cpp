#include "runtime/perf_map/entry_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace wick::runtime::perf_map {
namespace {

constexpr size_t none = std::string_view::npos;

NamedFrame in_script(std::string_view function, std::string_view file, uint32_t line) {
  if (file.empty()) return {std::string(function)};
  return {fmt::format("{} ({})", function, base_name(file)), std::string(file), line};
}

// "py::Cart.total:/app/cart.py"
std::optional<NamedFrame> from_python(std::string_view text) {
  const size_t colon = text.find(':', 4);
  if (!text.starts_with("py::") || colon == none) return std::nullopt;
  return in_script(text.substr(4, colon - 4), text.substr(colon + 1), 0);
}

// "JS:*handleRequest /app/server.js:12:3", where the sign tells the tier.
std::optional<NamedFrame> from_v8(std::string_view text) {
  constexpr std::array<std::string_view, 6> kinds = {
      "JS", "LazyCompile", "Function", "Script", "Eval", "InterpretedFunction"};
  const size_t colon = text.find(':');
  if (colon == none || std::ranges::find(kinds, text.substr(0, colon)) == kinds.end()) {
    return std::nullopt;
  }
  text.remove_prefix(std::min(text.find_first_not_of("~^+*'", colon + 1), text.size()));
  // Both the name and the path may hold spaces.
  size_t space = std::min({text.find(" /"), text.find(" file:"), text.find(" node:")});
  if (space == none) space = text.rfind(' ');
  if (space == none) return std::nullopt;

  std::string_view file = text.substr(space + 1);
  uint32_t line = 0;
  for (int field = 0; field < 2 && file.find(':') != none; ++field) {
    const auto number = parse_integer<uint32_t>(file.substr(file.rfind(':') + 1));
    if (!number) break;
    line = *number;
    file = file.substr(0, file.rfind(':'));
  }
  if (file.starts_with("file://")) file.remove_prefix(7);
  return in_script(space == 0 ? "(anonymous)" : text.substr(0, space), file, line);
}

// "int com.shop.Cart.total(java.util.List)"
std::optional<NamedFrame> from_hotspot(std::string_view text) {
  const size_t space = text.find(' ');
  const size_t parameters = text.find('(');
  if (!text.ends_with(')') || parameters == none || space >= parameters) return std::nullopt;
  const std::string_view method = text.substr(space + 1, parameters - space - 1);
  if (method.find('.') == none || method.find_first_of(" :") != none) return std::nullopt;
  return NamedFrame{std::string(method)};
}

}  // namespace

NamedFrame name_entry(std::string_view text) {
  for (const auto convert : {from_python, from_v8, from_hotspot}) {
    if (auto frame = convert(text)) return std::move(*frame);
  }
  return {std::string(text)};
}

}  // namespace wick::runtime::perf_map
