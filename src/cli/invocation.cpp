#include "cli/invocation.hpp"

namespace wick::cli {

Invocation::Invocation(const CommandEntry& entry) : command(entry.make()) {
  command->declare(settings);
  using enum log::Level;
  settings.text("config", config, "The configuration file").shown_as("FILE");
  settings
      .choice("log-level", log_level,
              {{"debug", Debug},
               {"info", Info},
               {"warn", Warning},
               {"warning", Warning},
               {"error", Error}},
              "The least that is logged")
      .shown_as("debug|info|warning|error");
}

}  // namespace wick::cli
