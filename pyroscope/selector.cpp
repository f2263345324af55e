#include "pyroscope/selector.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "pyroscope/labels.hpp"

namespace wick::pyroscope {

std::string queried_name(std::string_view given) {
  return given == producer_label ? std::string(given) : label_name(given);
}

std::string selector_text(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text += fmt::format("{}{}=\"", text.empty() ? "" : ",", queried_name(key));
    for (const uint8_t byte : repair_utf8(value)) {
      const bool plain = byte >= ' ' && byte != '"' && byte != '\\';
      text += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
    text += '"';
  }
  return "{" + text + "}";
}

}  // namespace wick::pyroscope
