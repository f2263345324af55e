// Measures and cuts printable UTF-8 by terminal columns. Any thread.
#pragma once

#include <string>
#include <string_view>

namespace wick {

size_t display_width(std::string_view text);

// At most `columns` wide. A leading path goes if that is enough, as in Go's names; otherwise the
// middle, because names differ most at their ends.
std::string shorten(std::string_view text, size_t columns);

}  // namespace wick
