#include <array>

#include "cli/command.hpp"

namespace wick::cli {

// Each is defined in the file named after its command.
std::unique_ptr<Command> make_agent();
std::unique_ptr<Command> make_get();
std::unique_ptr<Command> make_record();
std::unique_ptr<Command> make_run();

std::span<const CommandEntry> commands() {
  static constexpr std::array entries = {
      CommandEntry{"agent", "Sample continuously, keep history and push it", make_agent},
      CommandEntry{"record", "Take one profile of a command, a process or the host", make_record},
      CommandEntry{"get", "Show a profile as a flame graph and a table of functions", make_get},
      CommandEntry{"run", "Start a command with its JIT's perf map turned on", make_run},
  };
  return entries;
}

}  // namespace wick::cli
