#include "cli/help.hpp"

#include "base/text.hpp"

namespace wick::cli {
namespace {

constexpr size_t help_columns = 80;
constexpr size_t flag_columns = 28;

// `term`, then `text` in a column that starts at `indent`.
std::string help_entry(std::string_view term, std::string_view text, size_t indent) {
  const std::string start = fmt::format("  {}", term);
  std::string lines = wrap(std::string(indent, ' '), text);
  if (start.size() + 1 >= indent) return start + "\n" + lines;
  return lines.replace(0, start.size(), start);
}

std::string flag_help(const Setting& setting) {
  std::string term = fmt::format("--{} {}", setting.name, setting.value_name);
  if (setting.short_name != 0) term = fmt::format("-{}, {}", setting.short_name, term);
  return help_entry(trim(term), describe(setting), flag_columns);
}

}  // namespace

bool is_flag(const Setting& setting) {
  return setting.kind <= Setting::Kind::List;
}

bool is_argument(const Setting& setting) {
  return setting.kind == Setting::Kind::Positional || setting.kind == Setting::Kind::Trailing;
}

std::string describe(const Setting& setting) {
  std::string text = setting.help;
  if (setting.kind == Setting::Kind::List) text += " (repeatable)";
  if (!setting.default_text.empty() && !setting.is_secret) {
    text += fmt::format(" (default: {})", setting.default_text);
  }
  return text;
}

std::string usage(const Settings& settings) {
  std::string text = "[FLAGS]";
  for (const Setting& setting : settings.all()) {
    if (is_argument(setting)) text += fmt::format(" [{}]", setting.name);
  }
  return text;
}

std::string table_header(const Setting& setting) {
  return setting.value_name.empty() ? fmt::format("[{}.NAME]", setting.name) : setting.value_name;
}

std::vector<std::string_view> example_lines(const Command& command) {
  if (command.examples().empty()) return {};
  std::vector<std::string_view> lines = split(trim(command.examples()), '\n');
  for (std::string_view& line : lines) line = trim(line);
  return lines;
}

std::string wrap(std::string_view margin, std::string_view text) {
  std::string done;
  std::string line;
  for (const std::string_view word : split(text, ' ')) {
    if (!line.empty() && margin.size() + line.size() + 1 + word.size() > help_columns) {
      done += fmt::format("{}{}\n", margin, line);
      line.clear();
    }
    line.append(line.empty() ? "" : " ").append(word);
  }
  return fmt::format("{}{}{}\n", done, margin, line);
}

std::string program_help() {
  std::string text =
      "Wick is an always-on eBPF profiler for Grafana Pyroscope.\n\n"
      "Usage: wick COMMAND [FLAGS]\n\nCommands:\n";
  for (const CommandEntry& entry : commands()) text += help_entry(entry.name, entry.summary, 13);
  return text + "\n`wick COMMAND --help` lists a command's flags; `wick --version` the version.\n";
}

std::string command_help(const CommandEntry& entry, const Command& command,
                         const Settings& settings) {
  std::string text =
      fmt::format("{}.\n\nUsage: wick {} {}\n", entry.summary, entry.name, usage(settings));
  std::string arguments;
  std::string flags;
  for (const Setting& setting : settings.all()) {
    if (is_argument(setting)) arguments += help_entry(setting.name, setting.help, flag_columns);
    if (is_flag(setting)) flags += flag_help(setting);
  }
  if (!arguments.empty()) text += "\nArguments:\n" + arguments;
  text += "\nFlags:\n" + flags + help_entry("-h, --help", "Show this text", flag_columns);
  text +=
      "\nEach flag is also a variable (WICK_LOG_LEVEL) and a key in the configuration\n"
      "file (log-level), in that order of precedence.\n";
  if (!command.examples().empty()) text += "\nExamples:\n";
  for (const auto line : example_lines(command)) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace wick::cli
