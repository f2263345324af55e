// The only file that includes toml++.
#include "cli/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "base/nearest.hpp"

namespace wick::cli {
namespace {

// state_dir and state-dir are one key.
std::string setting_name(const toml::key& key) {
  std::string name(key.str());
  std::ranges::replace(name, '_', '-');
  return name;
}

std::optional<std::string> scalar_text(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* real = node.as_floating_point()) return fmt::format("{}", real->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "true" : "false";
  return std::nullopt;
}

// A repeatable setting also takes an array, or a table whose entries become KEY=VALUE.
std::optional<std::vector<std::string>> values_of(const toml::node& node, bool repeatable) {
  std::vector<std::string> values;
  bool all_scalar = true;
  const auto add = [&](const std::string& prefix, const toml::node& element) {
    const auto text = scalar_text(element);
    all_scalar &= text.has_value();
    values.push_back(prefix + text.value_or(""));
  };
  if (repeatable && node.is_array()) {
    for (const toml::node& element : *node.as_array()) add("", element);
  } else if (repeatable && node.is_table()) {
    for (const auto& [key, element] : *node.as_table()) add(std::string(key.str()) + "=", element);
  } else {
    add("", node);
  }
  if (!all_scalar) return std::nullopt;
  return values;
}

// The library quotes the text that it stumbled on, which may be a secret.
std::string_view without_quotations(std::string_view description) {
  description = description.substr(0, description.find(", saw"));
  const size_t quote = description.find('\'');
  if (quote == description.npos ||
      description.substr(0, quote).find("expected") != description.npos) {
    return description;
  }
  return description.substr(0, description.find_last_not_of(" :", quote - 1) + 1);
}

class ConfigReader {
 public:
  explicit ConfigReader(std::string_view path) : path_(path) {}

  Result<> check_keys(const toml::table& table, const std::vector<std::string>& known) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::find(known, setting_name(key)) != known.end()) continue;
      return fail(ErrorKind::Invalid, "{}: unknown key \"{}\"; the nearest is \"{}\"", place(key),
                  key.str(), nearest(setting_name(key), known));
    }
    return {};
  }

  Result<> apply(const toml::table& table, Settings& settings, bool is_top) const {
    std::vector<const Setting*> seen;
    for (const auto& [key, node] : table) {
      const auto setting = std::ranges::find(settings.all(), setting_name(key), &Setting::name);
      if (setting == settings.all().end() || (is_top && !setting->is_shared)) continue;
      const std::string where = fmt::format("{}: {}", place(key), key.str());
      if (std::ranges::find(seen, &*setting) != seen.end()) {
        return fail(ErrorKind::Invalid, "{} is also set with its other spelling", where);
      }
      seen.push_back(&*setting);
      if (setting->kind == Setting::Kind::Tables) {
        TRY(apply_tables(node, *setting, where));
        continue;
      }
      const bool repeatable = setting->kind == Setting::Kind::List;
      const auto values = values_of(node, repeatable);
      if (!values) {
        return fail(ErrorKind::Invalid, "{} must be {}", where,
                    repeatable ? "a list of strings" : "one string, number or boolean");
      }
      TRY(assign(*setting, Origin::File, where, *values));
    }
    return {};
  }

 private:
  std::string place(const toml::key& key) const {
    return fmt::format("{} line {}", path_, key.source().begin.line);
  }

  Result<> apply_tables(const toml::node& node, Setting& setting, std::string_view where) const {
    if (std::exchange(setting.origin, Origin::File) == Origin::File) return {};
    std::vector<std::pair<std::string_view, const toml::node*>> entries;
    if (const auto* array = node.as_array()) {
      for (const toml::node& entry : *array) entries.emplace_back("", &entry);
    } else if (const auto* table = node.as_table()) {
      for (const auto& [name, entry] : *table) entries.emplace_back(name.str(), &entry);
    } else {
      entries.emplace_back("", &node);
    }
    for (const auto& [name, entry] : entries) {
      if (!entry->is_table()) {
        return fail(ErrorKind::Invalid, "{0} must be tables: [[{1}]] or [{1}.NAME]", where,
                    setting.name);
      }
      Settings nested;
      setting.declare_table(name, nested);
      TRY(check_keys(*entry->as_table(), config_keys(nested)));
      TRY(apply(*entry->as_table(), nested, false));
    }
    return {};
  }

  std::string_view path_;
};

Result<toml::table> parse_toml(std::string_view text, std::string_view path) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const bool bare_word = error.description().find("value type") != std::string_view::npos;
    return fail(ErrorKind::Invalid, "{} line {}, column {}: not valid TOML: {}{}", path,
                error.source().begin.line, error.source().begin.column,
                without_quotations(error.description()), bare_word ? "; put text in quotes" : "");
  }
}

}  // namespace

std::vector<std::string> config_keys(const Settings& settings) {
  std::vector<std::string> keys;
  for (const Setting& setting : settings.all()) {
    const bool argument =
        setting.kind == Setting::Kind::Positional || setting.kind == Setting::Kind::Trailing;
    if (!argument && setting.name != "config") keys.push_back(setting.name);
  }
  return keys;
}

Result<> apply_config(Settings& settings, std::string_view command, const KnownKeys& known,
                      std::string_view text, std::string_view path, std::string_view borrowed) {
  const toml::table top = TRY(parse_toml(text, path));
  const ConfigReader reader(path);
  std::vector<std::string> top_keys;
  for (const auto& [name, keys] : known) {
    top_keys.insert(top_keys.end(), keys.begin(), keys.end());
    const toml::table* own = top[name].as_table();
    if (own != nullptr) TRY(reader.check_keys(*own, keys));
    if (own != nullptr || !top.contains(name)) top_keys.push_back(name);
  }
  TRY(reader.check_keys(top, top_keys));
  for (const std::string_view name : {command, borrowed}) {
    if (const toml::table* table = top[name].as_table()) TRY(reader.apply(*table, settings, false));
  }
  return reader.apply(top, settings, true);
}

}  // namespace wick::cli
