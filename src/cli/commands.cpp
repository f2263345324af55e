#include <array>

#include "cli/command.hpp"

namespace wick::cli {

// Each is defined in the file named after its command.
std::unique_ptr<Command> make_agent();
std::unique_ptr<Command> make_check();
std::unique_ptr<Command> make_diff();
std::unique_ptr<Command> make_doctor();
std::unique_ptr<Command> make_events();
std::unique_ptr<Command> make_generate();
std::unique_ptr<Command> make_get();
std::unique_ptr<Command> make_record();
std::unique_ptr<Command> make_reload();
std::unique_ptr<Command> make_resend();
std::unique_ptr<Command> make_run();
std::unique_ptr<Command> make_serve();
std::unique_ptr<Command> make_services();
std::unique_ptr<Command> make_sidecar();
std::unique_ptr<Command> make_status();

std::span<const CommandEntry> commands() {
  static constexpr std::array entries = {
      CommandEntry{"agent", "Sample continuously, keep history and push it", make_agent},
      CommandEntry{"sidecar", "Run the agent in a pod, and stay up if it fails", make_sidecar},
      CommandEntry{"record", "Take one profile of a command, a process or the host", make_record},
      CommandEntry{"get", "Show a profile as a flame graph and a table of functions", make_get},
      CommandEntry{"run", "Start a command with its JIT's perf map turned on", make_run},
      CommandEntry{"diff", "Show what grew and what shrank between two profiles", make_diff},
      CommandEntry{"check", "Fail if a function grew by too much, for CI", make_check},
      CommandEntry{"services", "List the services that have samples", make_services},
      CommandEntry{"events", "List deploys, crashes, OOM kills, throttling and gaps", make_events},
      CommandEntry{"serve", "Answer queries over HTTP", make_serve},
      CommandEntry{"status", "Show what the running agent samples and delivers", make_status},
      CommandEntry{"reload", "Have the running agent take its changed settings", make_reload},
      CommandEntry{"resend", "Send a range of history to the server again", make_resend},
      CommandEntry{"doctor", "Check this host, the server or a process, with fixes", make_doctor},
      CommandEntry{"generate", "Print completions, the manual or a configuration", make_generate},
  };
  return entries;
}

}  // namespace wick::cli
