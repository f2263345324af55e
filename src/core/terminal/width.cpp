#include "terminal/width.hpp"

// Not wcwidth, which needs a UTF-8 locale among the host's files.
#include <unictype.h>
#include <uniwidth.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/text.hpp"

namespace wick {
namespace {

struct Glyph {
  size_t offset = 0;
  size_t columns = 0;
};

size_t columns_of(uint32_t code_point) {
  if (code_point < 0x80) return 1;
  // The selector that turns a narrow symbol into a wide emoji.
  if (code_point == 0xFE0F) return 1;
  // What the library does not know is most likely a newer ideograph or emoji.
  if (!uc_is_print(code_point)) return code_point >= 0x2E80 ? 2 : 1;
  return static_cast<size_t>(uc_width(code_point, "UTF-8"));
}

std::vector<Glyph> glyphs_of(std::string_view text) {
  std::vector<Glyph> glyphs;
  for (size_t at = 0; at < text.size();) {
    const CodePoint point = first_code_point(text.substr(at));
    glyphs.push_back({at, columns_of(point.value)});
    at += std::max<size_t>(point.size, 1);
  }
  return glyphs;
}

}  // namespace

size_t display_width(std::string_view text) {
  size_t columns = 0;
  for (const Glyph& glyph : glyphs_of(text)) columns += glyph.columns;
  return columns;
}

std::string shorten(std::string_view text, size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  if (columns == 0) return {};
  const size_t slash = text.substr(0, text.find_first_of(" <([")).rfind('/');
  if (slash != text.npos && display_width(text.substr(slash)) < columns) {
    return std::string("…") += text.substr(slash);
  }
  const std::vector<Glyph> glyphs = glyphs_of(text);
  size_t room = columns - 1;
  size_t head = 0;
  for (const size_t kept = room - room / 3; room >= kept + glyphs[head].columns; ++head) {
    room -= glyphs[head].columns;
  }
  size_t tail = glyphs.size();
  while (glyphs[tail - 1].columns <= room) room -= glyphs[--tail].columns;
  // An accent whose letter was cut would sit on the ellipsis.
  while (tail < glyphs.size() && glyphs[tail].columns == 0) ++tail;
  const size_t tail_offset = tail < glyphs.size() ? glyphs[tail].offset : text.size();
  return std::string(text.substr(0, glyphs[head].offset)).append("…") += text.substr(tail_offset);
}

}  // namespace wick
