// The command lines of PHP, Ruby and Perl.
#include <algorithm>

#include "application/launch.hpp"
#include "application/names.hpp"

namespace wick::application {
namespace {

struct Options {
  std::string_view with_a_value;  // as the next argument
  std::string_view with_code;     // letters, which may follow others as in "-ne"
  std::string_view taking_rest;   // letters whose value is the rest of their word
};

// The script and its arguments. Empty if there is none.
Words after_options(Words words, const Options& options) {
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--") return words.subspan(i + 1);
    if (!word.starts_with('-')) return words.subspan(i);
    const std::string_view letters = word.substr(0, word.find_first_of(options.taking_rest, 1));
    if (word == "-" ||
        (!word.starts_with("--") && letters.find_first_of(options.with_code) != letters.npos))
      break;
    if (is_among(word, options.with_a_value)) ++i;
  }
  return {};
}

Launch from_script(std::string_view path) {
  std::string_view file = base_name(path);
  const size_t dot = file.rfind('.');
  if (dot != file.npos && is_among(file.substr(dot + 1), "cgi phar php pl psgi rb ru"))
    file = file.substr(0, dot);
  return {Target::Script, std::string(path), std::string(without_release(file))};
}

Launch from_project(std::string_view folder, std::string_view role) {
  return {Target::Project, std::string(folder), "", role.empty() ? "" : "-" + std::string(role)};
}

// Such a program writes a title over its arguments, which begins with its name or its script.
std::string first_word_of_title(const Invocation& invocation) {
  const std::string& title = invocation.arguments[0];
  return title.substr(0, title.find_first_of(" :"));
}

bool is_interpreter(const Invocation& invocation, std::string_view name) {
  return base_name(invocation.executable).starts_with(name) || is_loader(invocation.executable);
}

}  // namespace

std::optional<Launch> php_launch(const Invocation& invocation) {
  const Words words = invocation.arguments;
  const std::string_view program = base_name(invocation.executable);
  if (!is_interpreter(invocation, "php") || program.starts_with("php-")) return std::nullopt;
  if (std::ranges::count(words, "-S") != 0) return from_project(".", "");
  const Words script = after_options(words, {"-c -d -z --define --php-ini", "BERar", "cdfz"});
  if (script.empty()) return std::nullopt;
  // Laravel's and Symfony's commands.
  const std::string_view file = base_name(script[0]);
  if (file == "artisan") return from_project(folder_of(script[0]), file);
  if (script[0].ends_with("bin/console"))
    return from_project(folder_of(folder_of(script[0])), file);
  return from_script(script[0]);
}

std::optional<Launch> ruby_launch(const Invocation& invocation) {
  constexpr std::string_view servers = "falcon pitchfork puma rackup thin unicorn unicorn_rails";
  constexpr std::string_view workers = "delayed_job good_job jobs karafka rake resque sidekiq";
  if (!is_interpreter(invocation, "ruby")) return std::nullopt;
  std::vector<std::string> title;
  Words words =
      after_options(invocation.arguments, {"-C -E -I -r --disable --enable", "e", "CEFIWirx"});
  if (invocation.arguments.size() == 1) {
    title.push_back(first_word_of_title(invocation));
    if (base_name(title[0]).starts_with("ruby")) return std::nullopt;
    words = title;
  }
  if (words.size() > 2 && is_among(base_name(words[0]), "bundle bundler") && words[1] == "exec")
    words = words.subspan(2);
  if (words.empty() || words[0].empty()) return std::nullopt;
  const std::string_view command = base_name(words[0]);
  const bool is_rails = command == "rails";
  if (is_among(command, servers) ||
      (is_rails && words.size() > 1 && is_among(words[1], "s server")))
    return from_project(".", "");
  return is_rails || is_among(command, workers) ? from_project(".", command)
                                                : from_script(words[0]);
}

std::optional<Launch> perl_launch(const Invocation& invocation) {
  if (!is_interpreter(invocation, "perl")) return std::nullopt;
  if (invocation.arguments.size() == 1) {
    // The kernel still knows a script that was run by its own name.
    const std::string& path = invocation.started_as;
    const std::string script =
        base_name(path).starts_with("perl") ? first_word_of_title(invocation) : path;
    if (script.empty() || base_name(script).starts_with("perl")) return std::nullopt;
    return from_script(script);
  }
  const Words words = after_options(invocation.arguments, {"-I", "eE", "CDFIMVdimx"});
  if (words.empty()) return std::nullopt;
  const auto app =
      std::ranges::find_if(words, [](const auto& word) { return word.ends_with(".psgi"); });
  const bool is_server = is_among(base_name(words[0]), "plackup starman");
  return from_script(is_server && app != words.end() ? *app : words[0]);
}

}  // namespace wick::application
