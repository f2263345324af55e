// Gives settings their values from a command's arguments. One thread.
#pragma once

#include <span>
#include <string>

#include "cli/settings.hpp"

namespace wick::cli {

// `arguments` follow the command's name. An error never quotes the value of an unknown flag,
// which may be a mistyped secret one.
[[nodiscard]] Result<> apply_command_line(Settings& settings,
                                          std::span<const std::string> arguments);

}  // namespace wick::cli
