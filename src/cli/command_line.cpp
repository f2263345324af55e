// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/nearest.hpp"

namespace wick::cli {
namespace {

// Null for a setting that CLI11 does not read.
CLI::Option* declare_option(CLI::App& app, const Setting& setting) {
  std::string names = "--" + setting.name;
  if (setting.short_name != 0) names += fmt::format(",-{}", setting.short_name);
  switch (setting.kind) {
    case Setting::Kind::Switch:
      return app.add_flag(fmt::format("{},--no-{}{{false}}", names, setting.name));
    case Setting::Kind::Value:
    case Setting::Kind::List:
      return app.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    case Setting::Kind::Positional:
      return app.add_option(setting.name);
    default:
      return nullptr;
  }
}

// In CLI11's order, last first. It would give "--flag=" the next argument as its value.
std::vector<std::string> for_parser(std::span<const std::string> arguments) {
  std::vector<std::string> words;
  for (const std::string& word : arguments) {
    const bool empty_value = word.starts_with("--") && word.find('=') == word.size() - 1;
    words.push_back(empty_value ? word.substr(0, word.size() - 1) : word);
    if (empty_value) words.emplace_back();
  }
  std::ranges::reverse(words);
  return words;
}

Result<> reject_extras(const Settings& settings, const std::vector<std::string>& extras,
                       bool takes_command, bool secret_given) {
  std::vector<std::string> flags;
  for (const Setting& setting : settings.all()) {
    if (setting.kind <= Setting::Kind::List) flags.push_back("--" + setting.name);
  }
  for (const std::string& extra : extras) {
    if (extra == "--") continue;
    // The second half of a secret with a space in it looks like any other stray argument.
    if (secret_given && !extra.starts_with("--")) {
      return fail(ErrorKind::Invalid, "unexpected argument; quote a value that holds spaces");
    }
    if (!extra.starts_with('-')) {
      return fail(ErrorKind::Invalid, "unexpected argument \"{}\"{}", extra,
                  takes_command ? "; put -- before a command to run" : "");
    }
    const std::string flag = extra.substr(0, extra.starts_with("--") ? extra.find('=') : 2);
    return fail(ErrorKind::Invalid, "unknown flag {}; the nearest is {}", flag,
                nearest(extra.substr(0, extra.find('=')), flags));
  }
  return {};
}

Result<> assign_option(Setting& setting, const std::vector<std::string>& values) {
  const bool positional = setting.kind == Setting::Kind::Positional;
  const std::string where = positional ? setting.name : "--" + setting.name;
  // Otherwise the first of two --pid or --focus flags would be dropped without a word.
  if (setting.kind == Setting::Kind::Value && values.size() > 1) {
    return fail(ErrorKind::Invalid, "{} is given more than once", where);
  }
  return assign(setting, Origin::CommandLine, where, values);
}

}  // namespace

Result<> apply_command_line(Settings& settings, std::span<const std::string> arguments) {
  const auto trailing = std::ranges::find(settings.all(), Setting::Kind::Trailing, &Setting::kind);
  const bool takes_command = trailing != settings.all().end();
  const auto dashes = std::ranges::find(arguments, "--");
  if (takes_command && dashes != arguments.end()) {
    if (dashes + 1 == arguments.end()) return fail(ErrorKind::Invalid, "no command follows --");
    TRY(assign(*trailing, Origin::CommandLine, "--", {dashes + 1, arguments.end()}));
    arguments = {arguments.begin(), dashes};
  }

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<Setting*, CLI::Option*>> options;
  for (Setting& setting : settings.all()) {
    if (CLI::Option* option = declare_option(app, setting)) options.emplace_back(&setting, option);
  }
  try {
    app.parse(for_parser(arguments));
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string_view message = error.what();
    return fail(ErrorKind::Invalid, "{} needs a value", message.substr(0, message.find(':')));
  } catch (const CLI::ParseError& error) {
    return fail(ErrorKind::Invalid, "{}", error.what());
  }

  std::erase_if(options, [](const auto& option) { return option.second->empty(); });
  const bool secret_given =
      std::ranges::any_of(options, [](const auto& option) { return option.first->is_secret; });
  TRY(reject_extras(settings, app.remaining(), takes_command, secret_given));
  for (const auto& [setting, option] : options) TRY(assign_option(*setting, option->results()));
  return {};
}

}  // namespace wick::cli
