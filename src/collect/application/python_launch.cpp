#include <algorithm>
#include <array>

#include "application/launch.hpp"
#include "application/names.hpp"
#include "application/python.hpp"

namespace wick::application {
namespace {

// A program that runs the application which its arguments name.
struct PythonServer {
  std::string_view commands;
  std::string_view app_options;  // without any, the application is an argument of its own
  std::string_view folder_options;
  std::string_view role = {};
  bool has_workers = false;
};

constexpr auto python_servers = std::to_array<PythonServer>({
    {"gunicorn gunicorn3", "", "--chdir --pythonpath", "", true},
    {"uvicorn", "", "--app-dir", "", true},
    {"hypercorn granian", "", "--working-dir", "", true},
    {"daphne waitress waitress-serve sanic", "", ""},
    {"celery", "-A --app", "--workdir", "-celery"},
    {"flask", "-A --app", ""},
    {"dramatiq", "", "-P --path", "-dramatiq"},
});

constexpr std::string_view server_flags =
    "-D -R --access-log --call --capture-output --daemon --factory --preload --proxy-headers "
    "--reload --reuse-port";
// These are in most projects, whatever the application.
constexpr std::string_view usual_modules = "api celery celery_app config core src tasks worker";

std::string option_value(Words words, std::string_view options) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const size_t equals = word.find('=');
    if (is_among(word.substr(0, equals), options)) {
      if (equals != word.npos) return std::string(word.substr(equals + 1));
      return i + 1 < words.size() ? words[i + 1] : "";
    }
    if (word.size() > 2 && is_among(word.substr(0, 2), options)) return std::string(word.substr(2));
  }
  return {};
}

// An option that is not known to stand alone may have the next word as its value.
std::string app_argument(Words words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view before = i == 0 ? std::string_view() : words[i - 1];
    const bool takes_value = before.starts_with('-') && before.find('=') == before.npos &&
                             (before.starts_with("--") || before.size() == 2) &&
                             !before.starts_with("--no-") && !is_among(before, server_flags);
    if (!takes_value && !words[i].starts_with('-')) return words[i];
  }
  return {};
}

void add_python_paths(Launch& launch, std::string_view paths, char separator) {
  for (const std::string_view path : split(paths, separator)) {
    if (!path.empty()) launch.paths.emplace_back(path);
  }
}

Launch from_python_script(std::string_view path) {
  std::string_view name = path;
  if (name.ends_with("/__main__.py")) name = folder_of(name);
  while (name.ends_with('/')) name.remove_suffix(1);
  name = base_name(name);
  for (const std::string_view ending : {".py", ".pyc", ".pyz"}) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  if (name == ".") name = {};
  Launch launch{Target::PythonScript, std::string(path), std::string(without_release(name))};
  // Every Django project has one, and runs it beside its server.
  if (name == "manage") launch.role = "-manage", launch.name.clear();
  return launch;
}

Launch from_server(const PythonServer& server, std::string_view command, Words words,
                   const Invocation& invocation) {
  Launch launch{.kind = Target::PythonModule, .name = std::string(command)};
  std::string app =
      server.app_options.empty() ? app_argument(words) : option_value(words, server.app_options);
  if (command == "flask" && app.empty()) app = invocation.variable("FLASK_APP");
  if (command == "flask" && app.empty()) app = "app";
  if (command == "celery" && app.empty()) app = invocation.variable("CELERY_APP");
  if (set_python_app(launch, app)) launch.role = server.role;
  if (!launch.role.empty() && std::ranges::count(words, "beat") != 0) launch.role += "-beat";
  for (const std::string_view option : split(server.folder_options, ' ')) {
    if (!option.empty()) add_python_paths(launch, option_value(words, option), ',');
  }
  launch.has_workers = server.has_workers;
  if (!command.starts_with("gunicorn")) return launch;
  launch.preloads = std::ranges::count(words, "--preload") != 0 ||
                    invocation.variable("GUNICORN_CMD_ARGS").find("--preload") != app.npos;
  launch.settings = option_value(words, "-c --config");
  if (launch.settings.empty()) launch.settings = "gunicorn.conf.py";
  return launch;
}

// `words` are the program's own arguments.
Launch through_server(Launch launch, Words words, const Invocation& invocation) {
  const std::string command = launch.name.substr(0, launch.name.find('.'));
  // A script of the user's own may be called celery.py.
  if (launch.target.ends_with(".py") && !launch.target.ends_with("__main__.py")) return launch;
  for (const PythonServer& server : python_servers) {
    if (is_among(command, server.commands)) return from_server(server, command, words, invocation);
  }
  if (!is_among(command, "fastapi streamlit")) return launch;
  const auto script =
      std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".py"); });
  Launch served = from_python_script(script == words.end() ? "main.py" : *script);
  served.has_workers = command == "fastapi";
  return served;
}

// What follows the interpreter's own options, and the arguments after that.
std::optional<std::pair<Launch, Words>> find_python_program(Words words) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const Words rest = words.subspan(i + 1);
    if (word == "-") return std::nullopt;
    if (!word.starts_with('-')) return std::pair(from_python_script(word), rest);
    if (word.starts_with("--")) {
      if (word == "--check-hash-based-pycs") ++i;
      continue;
    }
    // Letters may be joined, and one that takes a value takes the rest or else the next word.
    const size_t letter = word.find_first_of("cmWX");
    if (letter == std::string::npos) continue;
    const bool is_last = letter + 1 == word.size();
    if (word[letter] == 'c' || (is_last && rest.empty())) return std::nullopt;
    if (word[letter] == 'm') {
      const std::string module = is_last ? rest.front() : word.substr(letter + 1);
      const auto parts = split(module, '.');
      const bool says_little = std::ranges::all_of(
          parts, [](std::string_view part) { return part == "src" || is_generic(part); });
      Launch launch{Target::PythonModule, module, says_little ? "" : module};
      return std::pair(std::move(launch), rest.subspan(is_last ? 1 : 0));
    }
    if (is_last) ++i;
  }
  return std::nullopt;
}

}  // namespace

bool set_python_app(Launch& launch, std::string_view app) {
  std::string module(app.substr(0, app.find(':')));
  if (module.ends_with(".py")) module.resize(module.size() - 3);
  std::ranges::replace(module, '/', '.');
  const auto is_allowed = [](uint8_t c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  if (module.empty() || std::isdigit(static_cast<uint8_t>(module[0])) != 0 || module[0] == '.' ||
      !std::ranges::all_of(module, is_allowed)) {
    return false;
  }
  launch.target = module;
  launch.name.clear();
  for (const std::string_view part : split(module, '.')) {
    if (is_generic(part) || is_among(part, usual_modules)) continue;
    launch.name.append(launch.name.empty() ? "" : ".").append(part);
  }
  // "api" and "worker" may be two programs of one project.
  const std::string_view first = std::string_view(module).substr(0, module.find('.'));
  if (launch.name.empty() && (is_generic(first) || is_among(first, "api worker")))
    launch.name = first;
  return true;
}

bool is_python_spawn(Words arguments) {
  const auto code = std::ranges::find(arguments, "-c");
  return arguments.end() - code > 1 && std::next(code)->starts_with("from multiprocessing.");
}

std::optional<Launch> python_launch(const Invocation& invocation) {
  const Words arguments = invocation.arguments;
  // The arguments of a program that embeds Python are its own, and may be secret.
  if (arguments.empty() || base_name(arguments[0]).find("python") == std::string_view::npos)
    return std::nullopt;
  const auto found = find_python_program(arguments.subspan(1));
  if (!found) return std::nullopt;
  Launch launch = through_server(found->first, found->second, invocation);
  add_python_paths(launch, invocation.variable("PYTHONPATH"), ':');
  // Only the path that was used leads to a virtual environment, since its interpreter is a link.
  for (const std::string& program :
       {found->first.target, arguments[0], invocation.started_as, invocation.executable}) {
    if (base_name(folder_of(program)) != "bin") continue;
    const std::string prefix(folder_of(folder_of(program)));
    if (std::ranges::count(launch.prefixes, prefix) == 0) launch.prefixes.push_back(prefix);
  }
  return launch;
}

}  // namespace wick::application
