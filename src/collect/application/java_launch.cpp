#include <algorithm>

#include "application/launch.hpp"
#include "application/names.hpp"

namespace wick::application {
namespace {

constexpr std::string_view class_path_options = "-cp -classpath --class-path -p --module-path";
// Those others whose value is the next argument.
constexpr std::string_view options_with_values =
    "-d --add-exports --add-modules --add-opens --add-reads --describe-module "
    "--enable-native-access --limit-modules --patch-module --source --upgrade-module-path";

Launch from_java_file(Target kind, std::string_view path) {
  std::string_view name = base_name(path);
  if (name.ends_with(".jar") || name.ends_with(".war") || name.ends_with(".java"))
    name = name.substr(0, name.rfind('.'));
  name = without_release(name);
  // On a jar, even a lone number is that of a build.
  if (const size_t dash = name.rfind('-');
      dash != name.npos && dash > 0 && parse_integer<uint32_t>(name.substr(dash + 1))) {
    name = name.substr(0, dash);
  }
  return {kind, std::string(path), std::string(name)};
}

void add_class_path(std::vector<std::string>& paths, std::string_view text, bool of_modules) {
  for (const std::string_view path : split(text, ':')) {
    paths.emplace_back(path.empty() ? "." : path);
    if (of_modules && !path.ends_with(".jar")) paths.push_back(paths.back() + "/*");
  }
}

}  // namespace

std::optional<Launch> java_launch(const Invocation& invocation) {
  const Words arguments = invocation.arguments;
  if (arguments.empty() || base_name(arguments[0]) != "java") return std::nullopt;
  bool runs_jar = false;
  bool runs_module = false;
  std::vector<std::string> paths;
  std::string tomcat;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    // A file of arguments may hold the main class, and what follows would then be the program's
    // own arguments, which are nobody else's business.
    if (word.starts_with('@'))
      return Launch{.kind = Target::JavaArguments, .paths = invocation.arguments};
    const std::string_view option = word.substr(0, word.find('='));
    std::string_view value = word.substr(std::min(option.size() + 1, word.size()));
    const bool is_path = is_among(option, class_path_options);
    if (option == word && (is_path || is_among(option, options_with_values))) {
      if (++i < arguments.size()) value = arguments[i];
    }
    if (is_path) add_class_path(paths, value, option == "-p" || option == "--module-path");
    if (option == "-Dcatalina.base") tomcat = value;
    runs_jar |= word == "-jar";
    runs_module |= word == "-m" || option == "--module";
    if (word.starts_with('-') && !word.starts_with("--module=")) continue;

    const std::string_view main = word.starts_with('-') ? value : word;
    if (runs_jar) return from_java_file(Target::Jar, main);
    if (!runs_module && main.ends_with(".java")) return from_java_file(Target::JavaSource, main);
    if (paths.empty()) add_class_path(paths, invocation.variable("CLASSPATH"), false);
    if (!tomcat.empty()) paths.push_back(tomcat + "/webapps/*");
    // A module's class follows a slash.
    const size_t slash = runs_module ? main.find('/') : main.npos;
    return Launch{.kind = Target::JavaClass,
                  .target = std::string(main.substr(slash + 1)),
                  .name = std::string(main.substr(0, slash)),
                  .paths = std::move(paths)};
  }
  return std::nullopt;
}

}  // namespace wick::application
