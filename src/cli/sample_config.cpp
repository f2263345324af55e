#include "cli/sample_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <vector>

#include "base/text.hpp"
#include "cli/help.hpp"
#include "cli/invocation.hpp"

namespace wick::cli {
namespace {

constexpr std::string_view sample_start =
    R"(# Wick's configuration. To push to Pyroscope, set `server` and run
# `systemctl reload wick`. Then `wick status` shows whether it worked.
#
# A key that is commented out shows its default, or the form of its value in
# capitals. `wick generate config` prints the installed version's keys, and
# `man wick` has those of the other commands.
#
# Every user's queries read this file, so keep secrets in files of their own.
)";

std::string sample_value(const Setting& setting) {
  const std::string& given = setting.default_text;
  if (setting.kind == Setting::Kind::Switch) return given.empty() ? "false" : "true";
  if (parse_integer<int64_t>(given)) return given;
  std::string shown = given.empty() || setting.is_secret ? setting.value_name : given;
  std::erase(shown, '\'');
  if (setting.kind != Setting::Kind::List) return fmt::format("\"{}\"", shown);
  std::vector<std::string_view> values = split(shown, ',');
  for (std::string_view& value : values) value = trim(value);
  return fmt::format("[\"{}\"]", fmt::join(values, "\", \""));
}

std::string sample_key(std::string_view key, const Setting& setting) {
  return fmt::format("{}#{} = {}\n", wrap("# ", setting.help), key, sample_value(setting));
}

std::string sample_table(const Setting& setting) {
  std::string text = fmt::format("\n#{}\n", table_header(setting));
  Settings keys;
  setting.declare_table("", keys);
  for (const Setting& key : keys.all()) text += sample_key(key.name, key);
  return text;
}

// Whether writing its default at the top of the file would change nothing for any command.
bool suits_every_command(const Setting& setting, const std::deque<Invocation>& invocations) {
  const auto disagrees = [&](const Setting& other) {
    return other.name == setting.name && other.is_shared &&
           other.default_text != setting.default_text;
  };
  return setting.is_shared && std::ranges::none_of(invocations, [&](const Invocation& each) {
           return std::ranges::any_of(each.settings.all(), disagrees);
         });
}

}  // namespace

std::string sample_config() {
  std::deque<Invocation> invocations;
  for (const CommandEntry& entry : commands()) invocations.emplace_back(entry);

  std::string server;
  std::string keys;
  std::string tables;
  std::set<std::string> written = {"config"};
  for (size_t index = 0; index < invocations.size(); ++index) {
    const std::string_view command = commands()[index].name;
    if (command != "agent" && command != "serve") continue;
    keys += fmt::format("\n\n## wick {}\n", command);
    for (const Setting& setting : invocations[index].settings.all()) {
      const std::string key = suits_every_command(setting, invocations)
                                  ? setting.name
                                  : fmt::format("{}.{}", command, setting.name);
      if (is_argument(setting) || !written.insert(key).second) continue;
      if (is_flag(setting)) {
        (key == "server" ? server : keys) += "\n" + sample_key(key, setting);
      } else {
        tables += sample_table(setting);
      }
    }
  }
  return fmt::format("{}{}{}\n\n## Tables. Keep them last: a key below one belongs to it.\n{}",
                     sample_start, server, keys, tables);
}

}  // namespace wick::cli
