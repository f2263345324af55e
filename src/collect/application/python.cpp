#include "application/python.hpp"

#include <algorithm>

#include "application/names.hpp"
#include "application/source_tree.hpp"

namespace wick::application {
namespace {

constexpr uint64_t max_console_script_bytes = 1024;

// These run other people's code, which their arguments do not name in a way that Wick reads.
constexpr std::string_view python_runners =
    "IPython _pytest arq celery coverage daphne ddtrace debugpy django dramatiq fastapi flask "
    "granian gunicorn huey hypercorn ipykernel_launcher jupyter_core locust newrelic opentelemetry "
    "pytest rq sanic scrapy streamlit taskiq twisted uvicorn waitress";

// The module that a script made by an installer calls.
std::string console_module(sandbox::Files files) {
  const std::string text = head_of_file(files[0]);
  if (text.find("sys.exit(") == std::string::npos) return {};
  std::string module;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (words[0] == "def" || (words[0] == "import" && line != "import re" && line != "import sys"))
      return {};
    if (words[0] != "from" || words.size() < 4) continue;
    if (!module.empty()) return {};
    module = words[1];
  }
  return module;
}

// The value of a line such as `wsgi_app = "shop:app"`, without its quotes.
std::string python_setting(sandbox::Files files, const std::string& key) {
  const std::string text = head_of_file(files[0]);
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals == line.npos || trim(line.substr(0, equals)) != key) continue;
    const std::string_view value = trim(line.substr(equals + 1));
    if (value.find_first_of("\"'") != 0) return std::string(value.substr(0, value.find(' ')));
    return std::string(value.substr(1, value.find(value[0], 1) - 1));
  }
  return {};
}

bool holds_packages(const CodeFile& folder) {
  return is_among(folder.name(), "site-packages dist-packages");
}

std::vector<CodeFile> package_folders(CodeFiles& files, const Launch& launch) {
  std::vector<CodeFile> folders;
  for (const std::string& prefix : launch.prefixes) {
    for (const char* library : {"/local/lib", "/lib", "/lib64"}) {
      const CodeFile found = files.find(prefix + library);
      for (const CodeFile& each : files.list(found, "")) {
        if (!each.name().starts_with("python3")) continue;
        for (const char* name : {"site-packages", "dist-packages"}) {
          if (CodeFile folder = files.find(each, name)) folders.push_back(std::move(folder));
        }
      }
    }
  }
  return folders;
}

bool has_module(CodeFiles& files, const CodeFile& root, std::string module) {
  std::ranges::replace(module, '.', '/');
  return std::ranges::any_of(
      std::array{".py", "/__init__.py", "/__main__.py"},
      [&](const char* rest) { return bool(files.find(root, module + rest)); });
}

CodeFile find_root(CodeFiles& files, const Launch& launch, const std::string& module,
                   bool searches_working_folder) {
  const auto first_of = [&](const std::vector<CodeFile>& roots) {
    const auto root = std::ranges::find_if(
        roots, [&](const CodeFile& each) { return has_module(files, each, module); });
    return root == roots.end() ? CodeFile() : *root;
  };
  std::vector<CodeFile> near;
  near.reserve(launch.paths.size() + 1);
  for (const std::string& path : launch.paths) near.push_back(files.find(path));
  if (searches_working_folder) near.push_back(files.find("."));
  if (CodeFile root = first_of(near)) return root;
  if (CodeFile root = first_of(package_folders(files, launch))) return root;
  // Where an editable installation usually points, and where the process may have been before.
  near = {files.find("."), files.find("src"), files.find(launch.first_folder)};
  for (const std::string& prefix : launch.prefixes) {
    for (const char* path : {"/..", "/../src"}) near.push_back(files.find(prefix + path));
  }
  return first_of(near);
}

// `entry` is what lies directly in `root` and leads to the application.
Reading read_package(CodeFiles& files, const Launch& launch, const CodeFile& root,
                     const CodeFile& entry, std::string_view name) {
  SourceTree tree(files, Language::Python);
  tree.take(entry, std::string(name));
  if (holds_packages(root)) {
    const std::string package(name.substr(0, name.find('.')));
    Reading reading{.version = tree.version()};
    if (!is_among(package, python_runners)) reading.own_code = {package};
    return reading;
  }
  tree.add_root(root);
  for (const std::string& path : launch.paths) {
    const CodeFile folder = files.find(path);
    if (folder && folder.path != root.path && !holds_packages(folder)) tree.add_root(folder);
  }
  return {is_generic(launch.name) ? telling_folder(root.path) : "", tree.version()};
}

Reading read_module(CodeFiles& files, const Launch& launch, std::string module,
                    bool searches_working_folder) {
  CodeFile root = find_root(files, launch, module, searches_working_folder);
  // Celery takes "shop.celery.app" for an object in a module.
  if (!root && !launch.role.empty() && module.find('.') != std::string::npos) {
    module.resize(module.rfind('.'));
    root = find_root(files, launch, module, searches_working_folder);
  }
  if (!root) return {};
  std::string name = module.substr(0, module.find('.'));
  const bool is_package = name != module || files.find(root, name + "/__init__.py");
  if (!is_package && files.find(root, name + ".py")) name += ".py";
  return read_package(files, launch, root, files.find(root, name), name);
}

Reading read_python_script(CodeFiles& files, const Launch& launch) {
  CodeFile entry = files.find(launch.target);
  if (entry.is_folder()) entry = files.find(entry, "__main__.py");
  if (!entry) return {};
  if (base_name(folder_of(entry.path)) == "bin" &&
      entry.status.identity.size <= max_console_script_bytes) {
    const std::string module = files.parse<console_module>(entry);
    Reading reading = module.empty() ? Reading() : read_module(files, launch, module, false);
    if (!reading.version.empty()) return reading;
  }
  CodeFile root = files.find(folder_of(entry.path));
  while (root.path.size() > 1 && files.find(root, "__init__.py"))
    entry = std::exchange(root, files.find(folder_of(root.path)));
  // The script's own name may hold a release.
  Reading reading = read_package(files, launch, root, entry, entry.is_folder() ? entry.name() : "");
  if (is_generic(launch.name)) {
    reading.name = telling_folder(entry.is_folder() ? entry.path : root.path);
  }
  return reading;
}

}  // namespace

Reading read_python(CodeFiles& files, Launch launch) {
  if (launch.kind == Target::PythonScript) return read_python_script(files, launch);
  const CodeFile settings = files.find(launch.settings);
  const auto setting = [&](const std::string& key) {
    return files.parse<python_setting>(settings, key);
  };
  const bool is_set_there = launch.target.empty() && set_python_app(launch, setting("wsgi_app"));
  if (launch.target.empty()) return {};
  for (const char* key : {"pythonpath", "chdir"}) {
    if (std::string path = setting(key); !path.empty()) launch.paths.push_back(std::move(path));
  }
  Reading reading = read_module(files, launch, launch.target, true);
  if (is_set_there && reading.name.empty()) reading.name = launch.name;
  reading.preloads = setting("preload_app") == "True";
  return reading;
}

}  // namespace wick::application
