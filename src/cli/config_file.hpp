// Gives settings their values from the TOML file that all commands share. One thread.
// The file is at most 1 MiB.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/settings.hpp"

namespace wick::cli {

inline constexpr size_t max_config_bytes = 1 << 20;

// The keys of every command, by the command's name.
using KnownKeys = std::map<std::string, std::vector<std::string>, std::less<>>;

std::vector<std::string> config_keys(const Settings& settings);

// A key in the table [COMMAND] outranks the same key in [BORROWED], and that the key at the top.
// Keys of other commands are checked for their spelling only. `path` names the file in errors.
[[nodiscard]] Result<> apply_config(Settings& settings, std::string_view command,
                                    const KnownKeys& known, std::string_view text,
                                    std::string_view path, std::string_view borrowed = {});

}  // namespace wick::cli
