// A command's settings. Each is declared once, bound to a variable that holds its default, and is
// then a flag (--state-dir), a variable (WICK_STATE_DIR) and a key (state-dir), in that order of
// precedence. One thread.
#pragma once

#include <concepts>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"
#include "profile/profile.hpp"

namespace wick::cli {

// From the weakest to the strongest.
enum class Origin { Default, File, Environment, CommandLine };

class Settings;

struct Setting {
  enum class Kind { Value, Switch, List, Positional, Trailing, Tables };

  // Its value never appears in an error or in help.
  Setting& secret() { return set(is_secret, true); }
  // Also -LETTER.
  Setting& letter(char value) { return set(short_name, value); }
  // What help calls its value, such as "DIR".
  Setting& shown_as(std::string value) { return set(value_name, std::move(value)); }
  // What a shell offers as its value, where help would be too long with them all.
  Setting& completed_by(std::vector<std::string> value) { return set(words, std::move(value)); }
  // In the file it is read only from the command's own table, such as [get], because the key
  // means something else to another command. If that is the agent, so does its variable.
  Setting& own_table_only() { return set(is_shared, false); }

  std::string name;
  Kind kind = Kind::Value;
  std::string help;
  std::string value_name;
  std::string default_text;
  std::function<Result<>(std::string_view)> assign;  // once for each value
  std::function<void()> clear;                       // a list's default, before its first value
  std::function<void(std::string_view, Settings&)> declare_table;
  char short_name = 0;
  bool is_secret = false;
  bool is_shared = true;
  std::vector<std::string> words;
  Origin origin = Origin::Default;

 private:
  template <typename T>
  Setting& set(T& member, T value) {
    member = std::move(value);
    return *this;
  }
};

class Settings {
 public:
  using Assign = std::function<Result<>(std::string_view)>;

  Setting& text(std::string name, std::string& target, std::string help);

  // --NAME and --no-NAME; elsewhere true, false, yes, no, on, off, 1 or 0.
  Setting& boolean(std::string name, bool& target, std::string help);

  // A default outside the range means "not set", and help leaves it out. So too for the next two.
  template <std::integral T>
  Setting& integer(std::string name, T& target, int64_t least, int64_t most, std::string help) {
    return any_integer(
        std::move(name), static_cast<int64_t>(target), least, most,
        [&target](int64_t value) { target = static_cast<T>(value); }, std::move(help));
  }
  Setting& duration(std::string name, Duration& target, Duration least, Duration most,
                    std::string help);
  // "4096", "64KiB", "1.5G" (powers of 1024) or "100MB" (powers of 1000).
  Setting& bytes(std::string name, uint64_t& target, uint64_t least, uint64_t most,
                 std::string help);

  Setting& choice(std::string name, std::string& target, const std::vector<std::string>& choices,
                  std::string help);
  template <typename T>
  Setting& choice(std::string name, T& target,
                  const std::vector<std::pair<std::string, std::type_identity_t<T>>>& choices,
                  std::string help) {
    std::vector<std::string> words;
    std::string current;
    for (const auto& [word, value] : choices) {
      words.push_back(word);
      if (value == target) current = word;
    }
    return any_choice(
        std::move(name), current, words,
        [&target, choices](size_t index) { target = choices[index].second; }, std::move(help));
  }

  // Repeatable. The strongest origin gives all the values.
  Setting& list(std::string name, std::vector<std::string>& target, std::string help);
  Setting& labels(std::string name, Labels& target, std::string help);

  // For a value with a syntax of its own. An error's message should quote the value.
  Setting& custom(std::string name, Assign assign, std::string help);
  Setting& custom_list(std::string name, Assign add, std::string help);

  // On the command line only. An optional argument, and all that follows "--", untouched.
  Setting& positional(std::string name, std::string& target, std::string help);
  Setting& trailing(std::vector<std::string>& target, std::string help);

  // In the file only. For each [[NAME]] or [NAME.ENTRY], `declare` gets ENTRY, if there is one,
  // and declares that table's keys, which are assigned before the next call.
  Setting& tables(std::string name, std::function<void(std::string_view, Settings&)> declare);

  // `name` must have been declared.
  Origin origin(std::string_view name) const;
  bool given(std::string_view name) const { return origin(name) != Origin::Default; }

  std::deque<Setting>& all() { return settings_; }
  const std::deque<Setting>& all() const { return settings_; }

 private:
  Setting& any_integer(std::string name, int64_t current, int64_t least, int64_t most,
                       std::function<void(int64_t)> store, std::string help);
  Setting& any_choice(std::string name, std::string current, const std::vector<std::string>& words,
                      std::function<void(size_t)> store, std::string help);

  std::deque<Setting> settings_;
};

// Gives a setting its values, unless a stronger origin already has. `where` starts any error.
[[nodiscard]] Result<> assign(Setting& setting, Origin origin, std::string_view where,
                              const std::vector<std::string>& values);

// Reads each setting's WICK_* variable. An empty one counts as unset. Those of `agent_keys` are
// left to the agent if they are read only from the command's own table.
[[nodiscard]] Result<> apply_environment(Settings& settings,
                                         const std::vector<std::string>& agent_keys = {});

}  // namespace wick::cli
