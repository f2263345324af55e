// The text of --help, wrapped to 80 columns.
#pragma once

#include <string>

#include "cli/command.hpp"

namespace wick::cli {

std::string program_help();
std::string command_help(const CommandEntry& entry, const Command& command,
                         const Settings& settings);

}  // namespace wick::cli
