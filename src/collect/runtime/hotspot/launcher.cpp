#include "runtime/hotspot/launcher.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace wick::runtime::hotspot {
namespace {

// Those whose value is the next argument.
constexpr auto options_with_values = std::to_array<std::string_view>({
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--describe-module",
    "-d",
    "--source",
});

EntryPoint from_file(std::string_view path, std::string_view ending) {
  std::string_view name = base_name(path);
  if (name.ends_with(ending)) name.remove_suffix(ending.size());
  return {std::string(name), std::string(path)};
}

EntryPoint from_module(std::string_view module_and_class) {
  return {std::string(module_and_class.substr(0, module_and_class.find('/')))};
}

}  // namespace

std::optional<EntryPoint> find_program(std::span<const std::string> arguments) {
  if (arguments.empty() || base_name(arguments[0]) != "java") return std::nullopt;
  bool runs_jar = false;
  bool runs_module = false;
  std::string_view class_path;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    // A file of arguments may hold the main class, and what follows would then be the program's
    // own arguments, which are nobody else's business.
    if (word.starts_with('@')) return std::nullopt;
    if (word.starts_with("--module=")) return from_module(word.substr(word.find('=') + 1));
    if (word == "-jar") {
      runs_jar = true;
    } else if (word == "-m" || word == "--module") {
      runs_module = true;
    } else if (std::ranges::find(options_with_values, word) != options_with_values.end()) {
      const bool is_class_path = word == "-cp" || word == "-classpath" || word == "--class-path";
      if (++i < arguments.size() && is_class_path) class_path = arguments[i];
    } else if (!word.starts_with('-')) {
      if (runs_jar) return from_file(word, ".jar");
      if (runs_module) return from_module(word);
      if (word.ends_with(".java")) return from_file(word, ".java");
      const bool is_one_jar = class_path.ends_with(".jar") && split(class_path, ':').size() == 1;
      return EntryPoint{std::string(word), std::string(is_one_jar ? class_path : "")};
    }
  }
  return std::nullopt;
}

}  // namespace wick::runtime::hotspot
