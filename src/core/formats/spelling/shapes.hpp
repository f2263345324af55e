// How the languages spell a frame's name. For the adapter's own files. Any thread.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace wick::formats::spelling {

using Texts = std::initializer_list<std::string_view>;

inline bool starts_with_any(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts, [text](auto start) { return text.starts_with(start); });
}

inline bool ends_with_any(std::string_view text, Texts endings) {
  return std::ranges::any_of(endings, [text](auto ending) { return text.ends_with(ending); });
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// "cart.py" of "Cart.total (cart.py)", and empty for any other shape.
inline std::string_view script_in(std::string_view name) {
  if (!name.ends_with(')') || name.ends_with("()")) return {};
  const size_t open = name.rfind(" (");
  if (open == std::string_view::npos) return {};
  const std::string_view script = name.substr(open + 2, name.size() - open - 3);
  // C++ spells a function's type in the same way.
  const std::string_view function = name.substr(0, open);
  const bool is_type = contains(function, "::") && !contains(script, ".") &&
                       function.find_first_of("< (") != std::string_view::npos;
  return is_type ? "" : script;
}

// "cart" of "cart:total/1" and "Shop.Cart" of "Shop.Cart.total/1". Empty for any other shape.
inline std::string_view beam_module_in(std::string_view name) {
  if (name.ends_with(".{lambda}")) name.remove_suffix(9);
  const size_t slash = name.find_last_not_of("0123456789");
  if (slash + 1 == name.size() || slash == std::string_view::npos || name[slash] != '/' ||
      contains(name, "::"))
    return {};
  const size_t colon = name.find(':');
  const size_t end = colon != std::string_view::npos ? colon : name.rfind('.');
  return end != std::string_view::npos ? name.substr(0, end) : "";
}

// "libc.so.6" of "libc.so.6+0x27280", and empty for any other shape.
inline std::string_view binary_in(std::string_view name) {
  const size_t x = name.find_last_not_of("0123456789abcdef");
  if (x == std::string_view::npos || !name.substr(0, x + 1).ends_with("+0x")) return {};
  return name.substr(0, x - 2);
}

// What a C compiler appends to its copies of a function, as in "parse.part.0".
inline bool is_clone(std::string_view name) {
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
    name.remove_prefix(dot + 1);
    const std::string_view part = name.substr(0, name.find('.'));
    const Texts marks = {"cold", "part", "isra", "constprop", "lto_priv", "llvm", "localalias"};
    if (std::ranges::find(marks, part) != marks.end()) return true;
  }
  return false;
}

}  // namespace wick::formats::spelling
