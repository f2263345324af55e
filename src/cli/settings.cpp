#include "cli/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <cctype>
#include <cstdlib>

#include "base/text.hpp"
#include "query/source.hpp"

namespace wick::cli {
namespace {

std::string lower_case(std::string_view text) {
  std::string lower(trim(text));
  for (char& byte : lower) byte = static_cast<char>(std::tolower(static_cast<uint8_t>(byte)));
  return lower;
}

Result<bool> parse_boolean(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return fail(ErrorKind::Invalid, "\"{}\" is neither true nor false", text);
}

Result<double> parse_byte_size(std::string_view text) {
  const std::string size = lower_case(text);
  double count = 0;
  const char* end = size.data() + size.size();
  const auto parsed = std::from_chars(size.data(), end, count, std::chars_format::fixed);
  const std::string_view unit = trim({parsed.ptr, end});
  if (parsed.ec == std::errc() && count >= 0) {
    if (unit.empty() || unit == "b") return count;
    const size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string_view rest = unit.substr(1);
    if (power != unit.npos && (rest.empty() || rest == "i" || rest == "ib" || rest == "b")) {
      for (size_t i = 0; i <= power; ++i) count *= rest == "b" ? 1000 : 1024;
      return count;
    }
  }
  return fail(ErrorKind::Invalid, "\"{}\" is not a size such as 4096, 64KiB or 100MB", text);
}

std::string format_byte_size(uint64_t count) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; count != 0 && count % 1024 == 0 && unit + 1 < units.size(); ++unit) count /= 1024;
  return fmt::format("{}{}", count, units[unit]);
}

Failure out_of_range(std::string_view text, std::string_view least, std::string_view most) {
  return fail(ErrorKind::Invalid, "\"{}\" is not between {} and {}", text, least, most);
}

Result<> add_label(Labels& labels, std::string_view text) {
  const size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  if (equals == text.npos || equals + 1 == text.size() || !query::is_label_key(key)) {
    return fail(ErrorKind::Invalid,
                "\"{}\" is not KEY=VALUE, with a key of letters, digits, '_' and '.'", text);
  }
  const std::string value = repair_utf8(text.substr(equals + 1));
  if (labels.emplace(key, value).first->second == value) return {};
  return fail(ErrorKind::Invalid, "the label {} is given two values", key);
}

std::string variable_name(std::string_view setting) {
  std::string name = "WICK_";
  for (const uint8_t c : setting) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

}  // namespace

Setting& Settings::custom(std::string name, Assign assign, std::string help) {
  return settings_.emplace_back(Setting{.name = std::move(name),
                                        .help = std::move(help),
                                        .value_name = "VALUE",
                                        .assign = std::move(assign)});
}

Setting& Settings::custom_list(std::string name, Assign add, std::string help) {
  Setting& setting = custom(std::move(name), std::move(add), std::move(help));
  setting.kind = Setting::Kind::List;
  return setting;
}

Setting& Settings::text(std::string name, std::string& target, std::string help) {
  const auto store = [&target](std::string_view value) -> Result<> {
    target = value;
    return {};
  };
  Setting& setting = custom(std::move(name), store, std::move(help));
  setting.default_text = target;
  return setting;
}

Setting& Settings::boolean(std::string name, bool& target, std::string help) {
  const auto store = [&target](std::string_view value) -> Result<> {
    target = TRY(parse_boolean(value));
    return {};
  };
  Setting& setting = custom(std::move(name), store, std::move(help));
  setting.kind = Setting::Kind::Switch;
  if (target) setting.default_text = fmt::format("on; --no-{} turns it off", setting.name);
  return setting.shown_as("");
}

Setting& Settings::any_integer(std::string name, int64_t current, int64_t least, int64_t most,
                               std::function<void(int64_t)> store, std::string help) {
  const auto check = [=, store = std::move(store)](std::string_view text) -> Result<> {
    const auto value = parse_integer<int64_t>(trim(text));
    if (!value || *value < least || *value > most) {
      return fail(ErrorKind::Invalid, "\"{}\" is not a whole number from {} to {}", text, least,
                  most);
    }
    store(*value);
    return {};
  };
  Setting& setting = custom(std::move(name), check, std::move(help));
  if (current >= least && current <= most) setting.default_text = std::to_string(current);
  return setting.shown_as("N");
}

Setting& Settings::duration(std::string name, Duration& target, Duration least, Duration most,
                            std::string help) {
  const auto store = [=, &target](std::string_view text) -> Result<> {
    const Duration value = TRY(parse_duration(text));
    if (value < least || value > most) {
      return out_of_range(text, format_duration(least), format_duration(most));
    }
    target = value;
    return {};
  };
  Setting& setting = custom(std::move(name), store, std::move(help));
  if (target >= least && target <= most) setting.default_text = format_duration(target);
  return setting.shown_as("DURATION");
}

Setting& Settings::bytes(std::string name, uint64_t& target, uint64_t least, uint64_t most,
                         std::string help) {
  const auto store = [=, &target](std::string_view text) -> Result<> {
    const double value = TRY(parse_byte_size(text));
    if (value < static_cast<double>(least) || value > static_cast<double>(most) ||
        value >= 0x1p63) {
      return out_of_range(text, format_byte_size(least), format_byte_size(most));
    }
    target = static_cast<uint64_t>(value);
    return {};
  };
  Setting& setting = custom(std::move(name), store, std::move(help));
  if (target >= least && target <= most) setting.default_text = format_byte_size(target);
  return setting.shown_as("SIZE");
}

Setting& Settings::any_choice(std::string name, std::string current,
                              const std::vector<std::string>& words,
                              std::function<void(size_t)> store, std::string help) {
  const auto check = [words, store = std::move(store)](std::string_view text) -> Result<> {
    const auto found = std::ranges::find(words, text);
    if (found == words.end()) {
      return fail(ErrorKind::Invalid, "\"{}\" is not one of {}", text, fmt::join(words, ", "));
    }
    store(static_cast<size_t>(found - words.begin()));
    return {};
  };
  Setting& setting = custom(std::move(name), check, std::move(help));
  setting.default_text = std::move(current);
  return setting.shown_as(fmt::format("{}", fmt::join(words, "|")));
}

Setting& Settings::choice(std::string name, std::string& target,
                          const std::vector<std::string>& choices, std::string help) {
  const auto store = [&target, choices](size_t index) { target = choices[index]; };
  return any_choice(std::move(name), target, choices, store, std::move(help));
}

Setting& Settings::list(std::string name, std::vector<std::string>& target, std::string help) {
  const auto add = [&target](std::string_view value) -> Result<> {
    target.emplace_back(value);
    return {};
  };
  Setting& setting = custom_list(std::move(name), add, std::move(help));
  setting.clear = [&target] { target.clear(); };
  setting.default_text = fmt::format("{}", fmt::join(target, ", "));
  return setting;
}

Setting& Settings::labels(std::string name, Labels& target, std::string help) {
  const auto add = [&target](std::string_view text) { return add_label(target, text); };
  Setting& setting = custom_list(std::move(name), add, std::move(help));
  setting.clear = [&target] { target.clear(); };
  return setting.shown_as("KEY=VALUE");
}

Setting& Settings::positional(std::string name, std::string& target, std::string help) {
  Setting& setting = text(std::move(name), target, std::move(help));
  setting.kind = Setting::Kind::Positional;
  return setting;
}

Setting& Settings::trailing(std::vector<std::string>& target, std::string help) {
  Setting& setting = list("-- CMD...", target, std::move(help));
  setting.kind = Setting::Kind::Trailing;
  return setting;
}

Setting& Settings::tables(std::string name,
                          std::function<void(std::string_view, Settings&)> declare) {
  return settings_.emplace_back(Setting{
      .name = std::move(name), .kind = Setting::Kind::Tables, .declare_table = std::move(declare)});
}

Origin Settings::origin(std::string_view name) const {
  const auto found = std::ranges::find(settings_, name, &Setting::name);
  assert(found != settings_.end());
  return found->origin;
}

Result<> assign(Setting& setting, Origin origin, std::string_view where,
                const std::vector<std::string>& values) {
  if (setting.origin >= origin) return {};
  setting.origin = origin;
  if (setting.clear) setting.clear();
  for (const std::string& value : values) {
    const auto assigned = setting.assign(value);
    if (assigned) continue;
    if (!setting.is_secret) return with_context(assigned.error(), where);
    return fail(ErrorKind::Invalid, "{}: not a valid {} (it is secret, so it is not shown)", where,
                setting.value_name);
  }
  return {};
}

Result<> apply_environment(Settings& settings, const std::vector<std::string>& agent_keys) {
  using enum Setting::Kind;
  for (Setting& setting : settings.all()) {
    if (setting.kind != Value && setting.kind != Switch && setting.kind != List) continue;
    if (!setting.is_shared && std::ranges::count(agent_keys, setting.name) > 0) continue;
    const std::string name = variable_name(setting.name);
    const char* found = std::getenv(name.c_str());
    const std::string_view text = found == nullptr ? "" : found;
    if (text.empty()) continue;
    std::vector<std::string> values;
    if (setting.kind == List) {
      // Values that hold commas go on lines of their own.
      for (const auto value : split(text, text.find('\n') == text.npos ? ',' : '\n')) {
        if (!trim(value).empty()) values.emplace_back(trim(value));
      }
    } else {
      values.emplace_back(text);
    }
    TRY(assign(setting, Origin::Environment, name, values));
  }
  return {};
}

}  // namespace wick::cli
