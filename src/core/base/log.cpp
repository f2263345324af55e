#include "base/log.hpp"

#include <unistd.h>

#include <array>
#include <atomic>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::log {
namespace {

std::atomic<Level> threshold = Level::Info;

}  // namespace

void set_level(Level level) {
  threshold = level;
}

bool enabled(Level level) {
  return level >= threshold;
}

void write(Level level, std::string_view message) {
  if (!enabled(level)) return;
  constexpr std::array prefixes = {"debug: ", "", "warning: ", "error: "};
  const auto line =
      fmt::format("wick: {}{}\n", prefixes[static_cast<size_t>(level)], printable(message));
  // There is nowhere left to report a broken stderr.
  static_cast<void>(write_all(STDERR_FILENO, line));
}

}  // namespace wick::log
