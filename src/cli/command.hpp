// What a command is. Each has a file of its own and a line in commands.cpp.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "cli/settings.hpp"

namespace wick::cli {

inline constexpr std::string_view default_state_dir = "/var/lib/wick";

class Command {
 public:
  virtual ~Command() = default;

  // Binds settings to members and does nothing else: every command is asked, to learn its keys.
  // --config, --log-level and --help are added by the caller.
  virtual void declare(Settings& settings) = 0;

  // Returns the exit status. An error is reported by the caller, and its kind sets the status.
  [[nodiscard]] virtual Result<int> run(const Settings& settings) = 0;

  // Called in place of run() if a variable or the file is wrong.
  [[nodiscard]] virtual Result<int> on_bad_settings(const Error& error) { return Failure(error); }

  // Lines for the end of --help.
  virtual std::string_view examples() const { return {}; }

  // Another command's table in the file, which this one reads after its own.
  virtual std::string_view borrowed_table() const { return {}; }

  // Set by the caller, for a reload. Fills a new instance of this command from the same arguments
  // and the file as it is now, and passes it to `adopt`. The log level changes if that succeeds.
  using Adopt = std::function<Result<>(Command& fresh, const Settings& settings)>;
  std::function<Result<>(const Adopt& adopt)> read_again;

  // Whether errors are written as JSON. A command that offers --json binds it to this.
  bool json = false;
};

struct CommandEntry {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

// In the order of --help.
std::span<const CommandEntry> commands();

}  // namespace wick::cli
