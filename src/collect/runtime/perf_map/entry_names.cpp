#include "runtime/perf_map/entry_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "runtime/text_frames.hpp"

namespace wick::runtime::perf_map {
namespace {

constexpr size_t none = std::string_view::npos;

SourceFrame in_script(std::string_view function, std::string_view file, FrameKind kind) {
  if (file.empty()) return {.name = std::string(function), .kind = kind};
  return {.name = name_in_file(function, file), .file = std::string(file), .kind = kind};
}

// V8's and HotSpot's own generated code.
bool is_stub(std::string_view text) {
  constexpr auto starts =
      std::to_array<std::string_view>({"Builtin:", "BytecodeHandler:", "Stub:", "StubRoutines"});
  return text == "Interpreter" ||
         std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

// "py::Cart.total:/app/cart.py"
std::optional<SourceFrame> from_python(std::string_view text) {
  const size_t colon = text.find(':', 4);
  if (!text.starts_with("py::") || colon == none) return std::nullopt;
  return in_script(text.substr(4, colon - 4), text.substr(colon + 1), FrameKind::Python);
}

// "JS:*handleRequest /app/server.js:12:3", where the sign tells the tier.
std::optional<SourceFrame> from_v8(std::string_view text) {
  constexpr std::array<std::string_view, 6> kinds = {
      "JS", "LazyCompile", "Function", "Script", "Eval", "InterpretedFunction"};
  const size_t colon = text.find(':');
  if (colon == none || std::ranges::find(kinds, text.substr(0, colon)) == kinds.end()) {
    return std::nullopt;
  }
  text.remove_prefix(colon + 1);
  // Code that a running loop entered.
  if (text.starts_with("o+") || text.starts_with("o*")) text.remove_prefix(1);
  text.remove_prefix(std::min(text.find_first_not_of("~^+*'"), text.size()));
  // Both the name and the path may hold spaces.
  size_t space = std::min({text.find(" /"), text.find(" file:"), text.find(" node:")});
  if (space == none) space = text.rfind(' ');
  if (space == none) return std::nullopt;

  std::string_view file = text.substr(space + 1);
  uint32_t line = 0;
  uint32_t column = 0;
  for (int field = 0; field < 2 && file.find(':') != none; ++field) {
    const auto number = parse_integer<uint32_t>(file.substr(file.rfind(':') + 1));
    if (!number) break;
    column = std::exchange(line, *number);
    file = file.substr(0, file.rfind(':'));
  }
  if (file.starts_with("file://")) file.remove_prefix(7);
  SourceFrame frame =
      in_script(space == 0 ? "(anonymous)" : text.substr(0, space), file, FrameKind::JavaScript);
  if (file.empty()) return frame;
  // A map has only the place where the function starts.
  frame.line = frame.start_line = line;
  frame.column = column;
  return frame;
}

// "int com.shop.Cart.total(java.util.List)"
std::optional<SourceFrame> from_hotspot(std::string_view text) {
  const size_t space = text.find(' ');
  const size_t parameters = text.find('(');
  if (!text.ends_with(')') || parameters == none || space >= parameters) return std::nullopt;
  const std::string_view method = text.substr(space + 1, parameters - space - 1);
  if (method.find('.') == none || method.find_first_of(" :") != none) return std::nullopt;
  return SourceFrame{.name = std::string(method), .kind = FrameKind::Java};
}

}  // namespace

SourceFrame name_entry(std::string_view text) {
  for (const auto convert : {from_python, from_v8, from_hotspot}) {
    if (auto frame = convert(text)) return std::move(*frame);
  }
  return {.name = std::string(text),
          .kind = is_stub(text) ? FrameKind::Interpreter : FrameKind::Generated};
}

}  // namespace wick::runtime::perf_map
