#include "cli/program.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/nearest.hpp"
#include "cli/command_line.hpp"
#include "cli/config_file.hpp"
#include "cli/help.hpp"
#include "cli/invocation.hpp"
#include "cli/output.hpp"

namespace wick::cli {
namespace {

using Arguments = std::vector<std::string>;

// What follows "--" belongs to another program.
bool mentions(const Arguments& arguments, std::string_view flag) {
  const auto end = std::ranges::find(arguments, "--");
  return std::find(arguments.begin(), end, flag) != end;
}

// Removes the command's name from the arguments. Empty if there is none.
std::string take_command_name(Arguments& arguments) {
  for (size_t at = 0; at < arguments.size(); ++at) {
    std::string word = arguments[at];
    if (!word.starts_with('-')) {
      arguments.erase(arguments.begin() + static_cast<ptrdiff_t>(at));
      return word;
    }
    // After any other flag, the next word could be its value, and a secret.
    if (word == "--config" || word == "--log-level") {
      ++at;
    } else if (word != "--json" && word != "--help" && word.find('=') == std::string::npos) {
      break;
    }
  }
  return {};
}

Result<const CommandEntry*> find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const CommandEntry& entry : commands()) {
    if (entry.name == name) return &entry;
    names.emplace_back(entry.name);
  }
  if (name.empty()) {
    return fail(ErrorKind::Invalid, "a command must come first; `wick --help` lists them");
  }
  return fail(ErrorKind::Invalid, "unknown command \"{}\"; the nearest is \"{}\"", name,
              nearest(name, names));
}

// A command that is run in the agent's container inherits the agent's variables.
Result<> load_environment(Invocation& invocation, std::string_view command) {
  if (command == "agent" || invocation.command->borrowed_table() == "agent") {
    return apply_environment(invocation.settings);
  }
  const Invocation agent(*TRY(find_command("agent")));
  return apply_environment(invocation.settings, config_keys(agent.settings));
}

Result<> load_config(Invocation& invocation, std::string_view command) {
  const std::string& path = invocation.config;
  if (path.empty()) return {};
  const auto text = read_file(path, max_config_bytes);
  if (!text && !invocation.settings.given("config") && !invocation.has_config) {
    if (text.error().kind == ErrorKind::Gone) return {};
    // It may hold the agent's secrets, and queries need no privileges.
    if (text.error().system_code == EACCES) {
      log::warning("{}; going on without it", text.error().message);
      return {};
    }
  }
  if (!text) return fail(ErrorKind::Invalid, "{}", text.error().message);
  KnownKeys known;
  for (const CommandEntry& entry : commands()) {
    known.emplace(entry.name, config_keys(Invocation(entry).settings));
  }
  invocation.has_config = true;
  return apply_config(invocation.settings, command, known, *text, path,
                      invocation.command->borrowed_table());
}

Result<> configure_again(Invocation& running, const CommandEntry& entry, const Arguments& arguments,
                         const Command::Adopt& adopt) {
  Invocation fresh(entry);
  // A file that has gone missing is a mistake, not a wish for the defaults.
  fresh.has_config = running.has_config;
  TRY(apply_command_line(fresh.settings, arguments));
  TRY(load_environment(fresh, entry.name));
  TRY(load_config(fresh, entry.name));
  TRY(adopt(*fresh.command, fresh.settings));
  running.has_config = fresh.has_config;
  log::set_level(fresh.log_level);
  return {};
}

Result<int> configure_and_run(Invocation& invocation, const CommandEntry& entry,
                              const Arguments& arguments) {
  invocation.command->read_again = [&](const Command::Adopt& adopt) {
    return configure_again(invocation, entry, arguments, adopt);
  };
  TRY(apply_command_line(invocation.settings, arguments));
  const Result<> loaded = load_environment(invocation, entry.name).and_then([&] {
    log::set_level(invocation.log_level);
    return load_config(invocation, entry.name);
  });
  if (!loaded) return invocation.command->on_bad_settings(loaded.error());
  log::set_level(invocation.log_level);
  return invocation.command->run(invocation.settings);
}

Result<int> print_and_succeed(std::string_view text) {
  TRY(print(text));
  return 0;
}

// Sets `json` if the settings ask for it.
Result<int> dispatch(Arguments arguments, bool& json) {
  if (mentions(arguments, "--version")) return print_and_succeed("wick " WICK_VERSION "\n");
  bool wants_help = arguments.empty() || mentions(arguments, "--help") || mentions(arguments, "-h");
  std::string name = take_command_name(arguments);
  if (name == "help") {
    wants_help = true;
    name = take_command_name(arguments);
  }
  if (wants_help && name.empty()) return print_and_succeed(program_help());
  const CommandEntry& entry = *TRY(find_command(name));
  Invocation invocation(entry);
  if (wants_help) {
    return print_and_succeed(command_help(entry, *invocation.command, invocation.settings));
  }
  auto status = configure_and_run(invocation, entry, arguments);
  json |= invocation.command->json;
  return status;
}

}  // namespace

int run_program(Arguments arguments) {
  // Known before parsing, so that a bad flag is reported as JSON too.
  bool json = mentions(arguments, "--json");
  try {
    const auto status = dispatch(std::move(arguments), json);
    return status ? *status : report_error(status.error(), json);
  } catch (const std::bad_alloc&) {
    return report_error(Error{ErrorKind::Failed, "out of memory"}, json);
  } catch (const std::exception& error) {
    return report_error(Error{ErrorKind::Failed, error.what()}, json);
  }
}

}  // namespace wick::cli
