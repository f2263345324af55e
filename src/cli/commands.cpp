#include <array>

#include "cli/command.hpp"

namespace wick::cli {

// Each is defined in the file named after its command.
std::unique_ptr<Command> make_get();

std::span<const CommandEntry> commands() {
  static constexpr std::array entries = {
      CommandEntry{"get", "Show a profile as a flame graph and a table of functions", make_get},
  };
  return entries;
}

}  // namespace wick::cli
