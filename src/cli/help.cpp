#include "cli/help.hpp"

#include "base/text.hpp"

namespace wick::cli {
namespace {

constexpr size_t help_columns = 80;
constexpr size_t flag_columns = 28;

// `term`, then `text` in a column that starts at `indent`.
std::string help_entry(std::string_view term, std::string_view text, size_t indent) {
  std::string done;
  std::string line = fmt::format("  {} ", term);
  const auto next_line = [&] {
    done += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    line.assign(indent - 1, ' ');
  };
  if (line.size() >= indent) next_line();
  line.resize(indent - 1, ' ');
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() >= indent && line.size() + 1 + word.size() > help_columns) next_line();
    line.append(" ").append(word);
  }
  next_line();
  return done;
}

std::string flag_help(const Setting& setting) {
  std::string term = fmt::format("--{} {}", setting.name, setting.value_name);
  if (setting.short_name != 0) term = fmt::format("-{}, {}", setting.short_name, term);
  std::string text = setting.help;
  if (setting.kind == Setting::Kind::List) text += " (repeatable)";
  if (!setting.default_text.empty() && !setting.is_secret) {
    text += fmt::format(" (default: {})", setting.default_text);
  }
  return help_entry(trim(term), text, flag_columns);
}

}  // namespace

std::string program_help() {
  std::string text =
      "Wick is an always-on eBPF profiler for Grafana Pyroscope.\n\n"
      "Usage: wick COMMAND [FLAGS]\n\nCommands:\n";
  for (const CommandEntry& entry : commands()) text += help_entry(entry.name, entry.summary, 13);
  return text + "\n`wick COMMAND --help` lists a command's flags; `wick --version` the version.\n";
}

std::string command_help(const CommandEntry& entry, const Command& command,
                         const Settings& settings) {
  std::string text = fmt::format("{}.\n\nUsage: wick {} [FLAGS]", entry.summary, entry.name);
  std::string arguments;
  std::string flags;
  for (const Setting& setting : settings.all()) {
    if (setting.kind == Setting::Kind::Positional || setting.kind == Setting::Kind::Trailing) {
      text += fmt::format(" [{}]", setting.name);
      arguments += help_entry(setting.name, setting.help, flag_columns);
    } else if (setting.kind != Setting::Kind::Tables) {
      flags += flag_help(setting);
    }
  }
  text += "\n";
  if (!arguments.empty()) text += "\nArguments:\n" + arguments;
  text += "\nFlags:\n" + flags + help_entry("-h, --help", "Show this text", flag_columns);
  text +=
      "\nEach flag is also a variable (WICK_LOG_LEVEL) and a key in the configuration\n"
      "file (log-level), in that order of precedence.\n";
  if (!command.examples().empty()) {
    text += "\nExamples:\n";
    for (const auto line : split(trim(command.examples()), '\n')) {
      text += fmt::format("  {}\n", trim(line));
    }
  }
  return text;
}

}  // namespace wick::cli
