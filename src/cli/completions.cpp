#include "cli/completions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "cli/help.hpp"
#include "cli/invocation.hpp"

namespace wick::cli {
namespace {

struct Candidates {
  bool files = false;
  bool folders = false;
  std::string words;  // with spaces between them
};

Candidates candidates_for(const Setting& setting) {
  if (!setting.words.empty()) return {.words = fmt::format("{}", fmt::join(setting.words, " "))};
  std::string shown = setting.value_name;
  if (shown.starts_with("FILE")) return {.files = true};
  if (shown == "DIR" || shown == "PATH") return {.folders = true};
  if (shown.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-|") != shown.npos) return {};
  std::ranges::replace(shown, '|', ' ');
  return {.words = shown};
}

// With the --no- form of a switch only where it is on by default.
std::vector<std::string> spellings(const Setting& flag) {
  std::vector<std::string> names = {"--" + flag.name};
  if (flag.short_name != 0) names.push_back({'-', flag.short_name});
  if (flag.kind == Setting::Kind::Switch && !flag.default_text.empty()) {
    names.push_back("--no-" + flag.name);
  }
  return names;
}

std::string backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '\\' || special.find(letter) != special.npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_quoted(std::string_view text) {
  return fmt::format("\"{}\"", backslashed(text, "\"$`"));
}

// Readline splits --flag=value into three words.
constexpr std::string_view bash_start = R"sh(# Completions for wick, from `wick generate bash`.
_wick() {
  local word=$2 previous=$3 command='' flags='' words='' at
  [[ $word == = ]] && word=''
  [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
  for ((at = 1; at < COMP_CWORD; at++)); do
    if [[ ${COMP_WORDS[at]} == -- ]]; then
      if declare -F _command_offset >/dev/null; then
        _command_offset $((at + 1))
      else
        compopt -o bashdefault -o default
      fi
      return
    fi
    [[ $command || ${COMP_WORDS[at]} == help ]] || command=${COMP_WORDS[at]}
  done
  case $command in
)sh";

constexpr std::string_view bash_end = R"sh(  esac
  [[ $word == -* ]] && words=$flags
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -F _wick wick
)sh";

std::string bash_action(const Candidates& candidates) {
  if (candidates.files) return "compopt -o default; return";
  if (candidates.folders) return "compopt -o dirnames; return";
  if (candidates.words.empty()) return "return";
  return fmt::format("flags='' words='{}'", candidates.words);
}

std::string bash_command(const CommandEntry& entry) {
  const Invocation invocation(entry);
  std::string flags = "--help";
  std::string words;
  std::string values;
  for (const Setting& setting : invocation.settings.all()) {
    if (setting.kind == Setting::Kind::Positional) words = candidates_for(setting).words;
    if (!is_flag(setting)) continue;
    const std::vector<std::string> names = spellings(setting);
    flags += fmt::format(" {}", fmt::join(names, " "));
    if (setting.kind == Setting::Kind::Switch) continue;
    values += fmt::format("        {}) {} ;;\n", fmt::join(names, " | "),
                          bash_action(candidates_for(setting)));
  }
  return fmt::format(
      "    {})\n      flags='{}' words='{}'\n      case $previous in\n{}      esac\n      ;;\n",
      entry.name, flags, words, values);
}

std::string zsh_value(std::string_view label, const Candidates& candidates) {
  std::string action = candidates.words.empty() ? " " : fmt::format("({})", candidates.words);
  if (candidates.files) action = "_files";
  if (candidates.folders) action = "_files -/";
  return fmt::format(":{}:{}", backslashed(label, ":"), action);
}

std::string zsh_command(const CommandEntry& entry) {
  const Invocation invocation(entry);
  std::vector<std::string> specs = {"'--help[Show help]'"};
  bool takes_command = false;
  for (const Setting& setting : invocation.settings.all()) {
    takes_command |= setting.kind == Setting::Kind::Trailing;
    if (setting.kind == Setting::Kind::Positional) {
      specs.push_back(zsh_quoted(":" + zsh_value(setting.name, candidates_for(setting))));
    }
    if (!is_flag(setting)) continue;
    const bool has_value = setting.kind != Setting::Kind::Switch;
    for (const std::string& name : spellings(setting)) {
      specs.push_back(zsh_quoted(fmt::format(
          "{}{}{}[{}]{}", setting.kind == Setting::Kind::List ? "*" : "", name,
          has_value && name.starts_with("--") ? "=" : "", backslashed(setting.help, "[]"),
          has_value ? zsh_value(setting.value_name, candidates_for(setting)) : "")));
    }
  }
  return fmt::format("    {})\n{}      _arguments \\\n        {}\n      ;;\n", entry.name,
                     takes_command ? "      _wick_after_dashes && return\n" : "",
                     fmt::join(specs, " \\\n        "));
}

std::string fish_command(const CommandEntry& entry) {
  const Invocation invocation(entry);
  std::string text = fmt::format("complete -c wick -n __fish_use_subcommand -a {} -d '{}'\n",
                                 entry.name, backslashed(entry.summary, "'"));
  const std::string start = fmt::format("complete -c wick -n '__wick_in {}'", entry.name);
  for (const Setting& setting : invocation.settings.all()) {
    const Candidates candidates = candidates_for(setting);
    std::string line;
    if (is_flag(setting)) {
      for (const std::string& name : spellings(setting)) {
        line += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      }
      if (setting.kind != Setting::Kind::Switch) line += candidates.files ? " -r -F" : " -x";
      line += fmt::format(" -d '{}'", backslashed(setting.help, "'"));
    }
    if (candidates.folders) line += " -a '(__fish_complete_directories (commandline -ct))'";
    if (!candidates.words.empty()) line += fmt::format(" -a '{}'", candidates.words);
    if (!line.empty()) text += start + line + "\n";
  }
  return text;
}

}  // namespace

std::string bash_completions() {
  std::string text(bash_start);
  std::string names = "help";
  for (const CommandEntry& entry : commands()) {
    text += bash_command(entry);
    names += fmt::format(" {}", entry.name);
  }
  return fmt::format("{}    '') flags='--help --version' words='{}' ;;\n{}", text, names, bash_end);
}

std::string zsh_completions() {
  std::string summaries;
  std::string cases;
  for (const CommandEntry& entry : commands()) {
    summaries += "    " + zsh_quoted(fmt::format("{}:{}", entry.name, entry.summary)) + "\n";
    cases += zsh_command(entry);
  }
  return R"sh(#compdef wick
# Completions for wick, from `wick generate zsh`.
_wick_after_dashes() {
  local dashes=${words[(i)--]}
  ((dashes < CURRENT)) || return 1
  shift dashes words
  ((CURRENT -= dashes))
  _normal
  return 0
}

_wick() {
  local -a summaries=(
)sh" + summaries +
         R"sh(  )
  if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    _describe command summaries
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
)sh" + cases +
         R"sh(  esac
}

if [[ $funcstack[1] == _wick ]]; then _wick "$@"; else compdef _wick wick; fi
)sh";
}

std::string fish_completions() {
  std::string text = R"sh(# Completions for wick, from `wick generate fish`.
function __wick_in
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end
complete -c wick -f
complete -c wick -n 'contains -- -- (commandline -opc)' -F
complete -c wick -l help -d 'Show help'
)sh";
  for (const CommandEntry& entry : commands()) text += fish_command(entry);
  return text;
}

}  // namespace wick::cli
