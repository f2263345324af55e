#include "runtime/v8/script.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint32_t most_characters = 64 << 20;
constexpr size_t most_lines = 1 << 20;

std::string path_of_url(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  std::string path;
  for (size_t i = 0; i < url.size(); ++i) {
    const bool is_escape = url[i] == '%' && i + 2 < url.size();
    const auto byte = is_escape ? parse_integer<uint8_t>(url.substr(i + 1, 2), 16) : std::nullopt;
    path += byte ? static_cast<char>(*byte) : url[i];
    if (byte) i += 2;
  }
  return path;
}

}  // namespace

std::optional<std::string> Script::read_file(const Heap& heap, Value script) {
  auto text = heap.text(script, heap.metadata().script_name);
  if (text && text->empty()) text = heap.text(script, heap.metadata().script_url);
  if (!text) return std::nullopt;
  constexpr std::string_view scheme = "file://";
  if (text->starts_with(scheme)) return path_of_url(std::string_view(*text).substr(scheme.size()));
  // Such a name is the code itself.
  return text->empty() || text->starts_with("data:") ? "[eval]" : text;
}

Script::Script(const Heap& heap, Value script, std::string file)
    : file_(std::move(file)),
      first_line_(int64_t{1} + smi(heap.field(script, heap.metadata().script_line_offset))) {
  const Value source = heap.field(script, heap.metadata().script_source);
  char16_t previous = 0;
  const bool is_read = heap.read_text(source, most_characters, [&](std::u16string_view units) {
    if (line_starts_.size() >= most_lines) return;
    for (const char16_t unit : units) {
      ++characters_;
      if (unit == u'\n' && previous == u'\r') {
        line_starts_.back() = characters_;
      } else if (unit == u'\n' || unit == u'\r' || unit == 0x2028 || unit == 0x2029) {
        line_starts_.push_back(characters_);
      }
      previous = unit;
    }
  });
  if (!is_read || heap.field(script, heap.metadata().script_source) != source) {
    characters_ = 0;
    line_starts_.clear();
  }
  line_starts_.shrink_to_fit();
}

SourceLocation Script::place_of(SourcePosition position) const {
  const auto index = static_cast<uint32_t>(position.character);
  if (characters_ == 0 || index > characters_) return {.inlining = position.inlining};
  const auto before = std::ranges::upper_bound(line_starts_, index) - line_starts_.begin();
  return {static_cast<uint32_t>(std::max<int64_t>(first_line_ + before, 0)),
          index - (before == 0 ? 0 : line_starts_[before - 1]) + 1, position.inlining};
}

}  // namespace wick::runtime::v8
