#include "debuginfo/demangle.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "debuginfo/demangle_cpp.hpp"
#include "debuginfo/demangle_rust.hpp"
#include "debuginfo/source_frame.hpp"

namespace wick::debuginfo {
namespace {

bool is_clone_marker(std::string_view part) {
  constexpr std::array markers = {"cold",     "isra",       "constprop", "part",        "llvm",
                                  "lto_priv", "localalias", "clone",     "specialized", "__uniq",
                                  "__part",   "argprom",    "argelim",   "warm"};
  return std::ranges::find(markers, part) != markers.end();
}

}  // namespace

std::string_view undecorated(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  const bool mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
  std::string_view stem = symbol;
  for (size_t dot = stem.rfind('.'); dot != stem.npos && dot != 0; dot = stem.rfind('.')) {
    const std::string_view part = stem.substr(dot + 1);
    stem = stem.substr(0, dot);
    const bool marker = is_clone_marker(part);
    const bool number = !part.empty() && part.find_first_not_of("0123456789") == part.npos;
    // After any other word a number tells functions apart, as in main._omp_fn.1.
    if (!marker && !number) return symbol;
    if (marker || mangled) symbol = stem;
  }
  return stem;
}

std::string display_name(std::string_view symbol) {
  symbol = undecorated(symbol);
  // Rust goes first, because its legacy symbols are valid C++ too.
  auto name = demangle_rust(symbol);
  if (!name) name = demangle_cpp(symbol);
  return bounded_name(name ? *name : symbol);
}

std::string bounded_name(std::string_view name) {
  std::string text = repair_utf8(name.substr(0, max_name_bytes + 1));
  if (text.size() <= max_name_bytes) return text;
  return std::string(cut_utf8(text, max_name_bytes - 3)) + "...";
}

}  // namespace wick::debuginfo
