#include <algorithm>

#include "application/launch.hpp"
#include "application/names.hpp"

namespace wick::application {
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

// Commands that run a script in their own process, and those that run the working folder.
constexpr std::string_view script_runners = "babel-node ts-node ts-node-esm vite-node";
constexpr std::string_view project_runners = "next nuxt react-router-serve remix-serve strapi";

std::string_view without_ending(std::string_view file) {
  const size_t dot = file.rfind('.');
  const bool has_one = dot != file.npos && is_among(file.substr(dot + 1), script_endings);
  return has_one ? file.substr(0, dot) : file;
}

Launch from_node_script(std::string_view path) {
  std::string name(without_release(without_ending(base_name(path))));
  if (name.starts_with('.') || is_among(name, "bin build dist lib out src")) name.clear();
  if (is_generic(name)) {
    const std::string folder = telling_folder(folder_of(path));
    if (!folder.empty()) name = folder;
  }
  return {Target::NodeScript, std::string(path), name};
}

// In cluster mode pm2 passes its settings as JSON.
std::string pm2_setting(const Invocation& invocation, std::string_view key) {
  const std::string settings = invocation.variable("pm2_env");
  if (settings.empty()) return invocation.variable(key);
  const std::string before = fmt::format(R"("{}":")", key);
  const size_t at = settings.find(before);
  if (at == std::string::npos) return {};
  const size_t start = at + before.size();
  return settings.substr(start, settings.find('"', start) - start);
}

// `words` are the script and its arguments.
Launch through_runner(Words words, const Invocation& invocation) {
  const std::string& path = words.front();
  Launch launch = from_node_script(path);
  if (path.find("/pm2/lib/ProcessContainer") != std::string::npos) {
    const std::string script = pm2_setting(invocation, "pm_exec_path");
    if (script.empty()) return launch;
    const std::string name = pm2_setting(invocation, "name");
    launch = through_runner({&script, 1}, {});
    // By default it is the script's, which may hold a release.
    if (!is_generic(name) && name != without_ending(base_name(script))) launch.name = name;
    return launch;
  }
  if (path.ends_with("/pm2/lib/Daemon.js")) launch.name = "PM2";
  launch.is_worker = !invocation.variable("NODE_UNIQUE_ID").empty();
  if (path.find("node_modules/") == path.npos && base_name(folder_of(path)) != "bin") return launch;
  if (is_among(launch.name, project_runners)) return {Target::NodeProject, "."};
  if (!is_among(launch.name, script_runners)) return launch;
  const auto script = std::ranges::find_if(
      words.subspan(1), [](const std::string& word) { return without_ending(word) != word; });
  return script == words.end() ? launch : from_node_script(*script);
}

// The script and its arguments. Empty if there is none.
Words find_script(Words words) {
  for (size_t i = 1; i < words.size(); ++i) {
    if (words[i] == "--") return words.subspan(i + 1);
    if (!words[i].starts_with('-')) return words.subspan(i);
    std::string option(words[i].substr(0, words[i].find('=')));
    std::ranges::replace(option, '_', '-');
    if (is_among(option, without_a_script) || option.starts_with("--test-")) break;
    if (option.size() == words[i].size() && is_among(option, with_a_value)) ++i;
  }
  return {};
}

bool is_node(std::string_view command) {
  const std::string_view name = base_name(command);
  const std::string_view rest =
      name.substr(name.starts_with("nodejs") ? 6 : std::min<size_t>(4, name.size()));
  return name.starts_with("node") && rest.find_first_not_of("-.0123456789") == rest.npos;
}

}  // namespace

std::optional<Launch> node_launch(const Invocation& invocation) {
  std::vector<std::string> words = invocation.arguments;
  if (words.empty()) return std::nullopt;
  // A title has taken the place of the command line, and no copy of that was found.
  const bool is_title = words.size() == 1;
  if (is_title) {
    const auto parts = split(invocation.arguments[0], ' ');
    words.assign(parts.begin(), parts.end());
  }
  const Words script = find_script(words);
  if (is_node(words[0])) {
    return script.empty() ? std::nullopt : std::optional(through_runner(script, invocation));
  }
  if (is_title) {
    // Its other words are often arguments, as in "npm run build".
    const std::string first(base_name(std::string_view(words[0]).substr(0, words[0].find(':'))));
    return first.empty() ? std::nullopt : std::optional(Launch{.name = first});
  }
  // Node.js under another name, or a program that embeds it and has arguments of its own.
  if (script.empty() || without_ending(script[0]) == script[0]) return std::nullopt;
  return from_node_script(script[0]);
}

}  // namespace wick::application
