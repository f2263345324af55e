// What the text is being written to, and the pieces that every text view draws with.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

struct Terminal {
  std::optional<size_t> columns;  // absent for a pipe or a file, where nothing is shortened
  bool colour = false;

  // Colour needs a terminal, a TERM other than "dumb" and no NO_COLOR.
  static Terminal of(int fd);
};

// The parameters of an SGR escape sequence.
namespace ink {
inline constexpr std::string_view bold = "1";
inline constexpr std::string_view dim = "2";
inline constexpr std::string_view hot = "31";
inline constexpr std::string_view warm = "33";
inline constexpr std::string_view cold = "34";
inline constexpr std::string_view kernel = "36";
}  // namespace ink

std::string paint(const Terminal& terminal, std::string_view ink, std::string_view text);

// Someone else's text, made printable and short enough to follow `used` columns.
std::string fit(const Terminal& terminal, std::string_view text, size_t used = 0);

// Someone else's sentences and a newline. Each line but the first, which starts there, is indented.
std::string wrapped(std::string_view message, size_t indent, const Terminal& terminal);

// "a · b · c" and a newline, on as many lines as the terminal needs.
std::string dotted_line(const Terminal& terminal, std::string_view ink,
                        const std::vector<std::string>& parts);

}  // namespace wick
