// A command with its own settings and those that every command has. One thread.
#pragma once

#include <memory>
#include <string>

#include "base/log.hpp"
#include "cli/command.hpp"

namespace wick::cli {

inline constexpr std::string_view default_config_file = "/etc/wick/wick.toml";

struct Invocation {
  explicit Invocation(const CommandEntry& entry);
  // The settings point at the members.
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  std::unique_ptr<Command> command;
  Settings settings;
  std::string config{default_config_file};
  log::Level log_level = log::Level::Info;
  bool has_config = false;  // the file was read
};

}  // namespace wick::cli
