#include "terminal/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "terminal/width.hpp"

namespace wick {
namespace {

constexpr size_t narrowest_terminal = 30;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

Terminal Terminal::of(int fd) {
  if (isatty(fd) == 0) return {};
  winsize size{};
  // A serial line, and a container's terminal at first, report no size.
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
    size.ws_col = parse_integer<uint16_t>(variable("COLUMNS")).value_or(80);
  }
  return {std::max<size_t>(size.ws_col, narrowest_terminal),
          variable("NO_COLOR").empty() && variable("TERM") != "dumb"};
}

std::string paint(const Terminal& terminal, std::string_view ink, std::string_view text) {
  if (!terminal.colour || ink.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", ink, text);
}

std::string fit(const Terminal& terminal, std::string_view text, size_t used) {
  if (!terminal.columns) return printable(text);
  return shorten(printable(text), *terminal.columns - std::min(used, *terminal.columns));
}

std::string wrapped(std::string_view message, size_t indent, const Terminal& terminal) {
  const std::string safe = printable(message);
  std::string text;
  size_t column = indent;
  for (const std::string_view word : split(safe, ' ')) {
    const size_t width = display_width(word);
    if (!text.empty()) {
      const bool fits = column + 1 + width <= terminal.columns.value_or(SIZE_MAX);
      text += fits ? " " : "\n" + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    text += word;
    column += width;
  }
  return text + "\n";
}

std::string dotted_line(const Terminal& terminal, std::string_view ink,
                        const std::vector<std::string>& parts) {
  std::string text;
  std::string line;
  for (const std::string& part : parts) {
    const std::string shown = fit(terminal, part);
    std::string longer = line.empty() ? shown : fmt::format("{} · {}", line, shown);
    if (display_width(longer) <= terminal.columns.value_or(SIZE_MAX)) {
      line = std::move(longer);
    } else {
      text += paint(terminal, ink, line) + "\n";
      line = shown;
    }
  }
  return text + paint(terminal, ink, line) + "\n";
}

}  // namespace wick
