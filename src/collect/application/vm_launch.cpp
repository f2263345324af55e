// The command lines of .NET and of Erlang's VM.
#include <algorithm>

#include "application/launch.hpp"
#include "application/names.hpp"

namespace wick::application {

std::optional<Launch> dotnet_launch(const Invocation& invocation) {
  std::string path = invocation.executable + ".dll";
  if (base_name(invocation.executable) == "dotnet") {
    const Words words = Words(invocation.arguments).subspan(1);
    const auto assembly =
        std::ranges::find_if(words, [](const auto& word) { return word.ends_with(".dll"); });
    // Any other word before it is a command of the SDK.
    if (assembly == words.end() ||
        !(assembly == words.begin() || words[0] == "exec" || words[0].starts_with("--")))
      return std::nullopt;
    path = *assembly;
  }
  const std::string_view file = base_name(path);
  return Launch{Target::Assembly, path,
                std::string(without_release(file.substr(0, file.size() - 4)))};
}

std::optional<Launch> beam_launch(const Invocation& invocation) {
  const Words words = invocation.arguments;
  Launch launch{Target::BeamModules};
  std::string node;
  std::string module;
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    const std::string& value = words[i + 1];
    if (words[i] == "-extra") {
      // What escript or Elixir's command runs.
      const auto rest = words.subspan(i + 1);
      const auto script = std::ranges::find_if(
          rest, [](const auto& word) { return !word.starts_with('-') && !word.starts_with('+'); });
      if (is_among(module, "elixir escript") && launch.target.empty() && script != rest.end()) {
        const std::string_view file = base_name(*script);
        launch.name = file.substr(0, file.find('.'));
        launch.target = launch.name == "mix" ? "_build/prod" : *script;
        if (launch.name == "mix") launch.name.clear();
        module.clear();
      }
      break;
    }
    if (is_among(words[i], "-name -sname")) node = value.substr(0, value.find('@'));
    if (is_among(words[i], "-s -run") && (module.empty() || value == "escript")) module = value;
    if (is_among(words[i], "-pa -pz")) launch.paths.push_back(value);
    if (words[i] == "-boot" && base_name(folder_of(folder_of(value))) == "releases")
      launch.target = folder_of(folder_of(folder_of(value)));
  }
  // A node's name often has a number or a host's name in it, so a release's folder comes first.
  if (launch.name.empty())
    launch.name = telling_folder(launch.target.starts_with('/') ? launch.target : "");
  if (launch.name.empty()) launch.name = node.empty() ? module : std::string(without_release(node));
  return launch.name.empty() && launch.target.empty() ? std::nullopt : std::optional(launch);
}

}  // namespace wick::application
