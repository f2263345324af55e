#include "runtime/v8/command_line.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr std::string_view without_a_script = "- -e -p -pe --eval --print --run --test";

// These may have their value as the next argument. V8's own options never do.
constexpr std::string_view with_a_value =
    "-C -r --allow-fs-read --allow-fs-write --build-snapshot-config --conditions --config-file "
    "--cpu-prof-dir --cpu-prof-interval --cpu-prof-name --debug-port --diagnostic-dir "
    "--disable-proto --disable-warning --dns-result-order --env-file --env-file-if-exists "
    "--experimental-config-file --experimental-default-type --experimental-loader "
    "--experimental-package-map --experimental-policy --experimental-sea-config --heap-prof-dir "
    "--heap-prof-interval --heap-prof-name --heapsnapshot-near-heap-limit --heapsnapshot-signal "
    "--icu-data-dir --import --input-type --inspect-port --inspect-publish-uid --loader "
    "--localstorage-file --max-http-header-size --max-old-space-size-percentage "
    "--network-family-autoselection-attempt-timeout --openssl-config --policy-integrity "
    "--redirect-warnings --report-dir --report-directory --report-filename --report-signal "
    "--require --secure-heap --secure-heap-min --snapshot-blob --title --tls-cipher-list "
    "--tls-keylog --trace-event-categories --trace-event-file-pattern --trace-require-module "
    "--unhandled-rejections --use-largepages --v8-pool-size --watch-kill-signal --watch-path";

constexpr std::string_view script_endings = "js mjs cjs ts mts cts";

// Neither these scripts nor these folders tell one service from another.
constexpr std::string_view common_scripts = "index www";
constexpr std::string_view common_folders = ". .. bin build dist lib out src";

bool is_among(std::string_view word, std::string_view list) {
  const auto words = split(list, ' ');
  return std::ranges::find(words, word) != words.end();
}

std::string_view without_ending(std::string_view file) {
  const size_t dot = file.rfind('.');
  const bool has_one = dot != file.npos && is_among(file.substr(dot + 1), script_endings);
  return has_one ? file.substr(0, dot) : file;
}

std::optional<EntryPoint> named_by(std::string_view path) {
  const auto parts = split(path, '/');
  const std::string_view script = without_ending(parts.back());
  std::string_view name = script;
  if (script.empty() || is_among(script, common_scripts) || is_among(script, common_folders)) {
    auto folders = parts | std::views::reverse | std::views::drop(1);
    const auto telling = std::ranges::find_if(folders, [](std::string_view folder) {
      return !folder.empty() && !is_among(folder, common_folders);
    });
    if (telling != folders.end()) name = *telling;
  }
  if (name.empty() || name.starts_with('.')) return std::nullopt;
  return EntryPoint{std::string(name), std::string(path)};
}

std::optional<std::string_view> find_script(std::span<const std::string_view> words) {
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "--") return i + 1 < words.size() ? std::optional(words[i + 1]) : std::nullopt;
    if (!words[i].starts_with('-')) return words[i];
    std::string option(words[i].substr(0, words[i].find('=')));
    std::ranges::replace(option, '_', '-');
    if (is_among(option, without_a_script) || option.starts_with("--test-")) break;
    if (option.size() == words[i].size() && is_among(option, with_a_value)) ++i;
  }
  return std::nullopt;
}

bool is_node(std::string_view command) {
  const std::string_view name = base_name(command);
  const std::string_view rest =
      name.substr(name.starts_with("nodejs") ? 6 : std::min<size_t>(4, name.size()));
  return name.starts_with("node") && rest.find_first_not_of("-.0123456789") == rest.npos;
}

}  // namespace

std::optional<EntryPoint> find_program(std::span<const std::string> arguments) {
  if (arguments.empty()) return std::nullopt;
  // Setting process.title overwrites the whole command line with one string.
  const bool is_title = arguments.size() == 1;
  const auto words = is_title ? split(arguments[0], ' ')
                              : std::vector<std::string_view>(arguments.begin(), arguments.end());
  const auto script = find_script(words);
  if (is_node(words[0])) return script ? named_by(*script) : std::nullopt;
  if (is_title) {
    // Its other words are often arguments, as in "npm run build".
    const std::string_view first = base_name(words[0].substr(0, words[0].find(':')));
    return first.empty() ? std::nullopt : std::optional(EntryPoint{std::string(first), {}});
  }
  // Node.js under another name, or a program that embeds it and has arguments of its own.
  return script && without_ending(*script) != *script ? named_by(*script) : std::nullopt;
}

}  // namespace wick::runtime::v8
