// The text of --help, wrapped to 80 columns, and the wording that the manual shares with it.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace wick::cli {

bool is_flag(const Setting& setting);
bool is_argument(const Setting& setting);

// Its help, whether it is repeatable, and its default.
std::string describe(const Setting& setting);

// What follows `wick COMMAND`, such as "[FLAGS] [SERVICE]".
std::string usage(const Settings& settings);

// The header of one of a setting's tables: its shown_as, or else [SETTING.NAME].
std::string table_header(const Setting& setting);

std::vector<std::string_view> example_lines(const Command& command);

// Lines of at most 80 columns, each of which starts with `margin`.
std::string wrap(std::string_view margin, std::string_view text);

std::string program_help();
std::string command_help(const CommandEntry& entry, const Command& command,
                         const Settings& settings);

}  // namespace wick::cli
