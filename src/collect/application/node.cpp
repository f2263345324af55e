#include "application/node.hpp"

#include <nlohmann/json.hpp>

#include "application/names.hpp"
#include "application/source_tree.hpp"

namespace wick::application {
namespace {

constexpr int most_levels_to_package = 4;

// These run other people's code.
constexpr std::string_view node_runners =
    "@babel/node @nestjs/cli @remix-run/serve @strapi/strapi concurrently corepack cross-env "
    "dotenv-cli forever jest mocha next nodemon npm nuxt pm2 pnpm ts-node ts-node-dev tsx vite "
    "vite-node vitest yarn";

std::string package_name(sandbox::Files files) {
  const auto package = nlohmann::json::parse(head_of_file(files[0]), nullptr, false);
  const auto name = package.find("name");
  return name != package.end() && name->is_string() ? name->get<std::string>() : "";
}

CodeFile find_node_script(CodeFiles& files, const std::string& path) {
  for (const char* rest : {"", ".js", "/index.js"}) {
    if (CodeFile file = files.find(path + rest); file && !file.is_folder()) return file;
  }
  return {};
}

// The nearest with a name. A build often has a package.json that only gives the type of modules.
std::pair<CodeFile, std::string> find_package(CodeFiles& files, const CodeFile& start) {
  CodeFile folder = start;
  for (int level = 0; folder && level < most_levels_to_package; ++level) {
    std::string name = files.parse<package_name>(files.find(folder, "package.json"));
    if (!name.empty()) return {folder, std::move(name)};
    folder = files.find(folder_of(folder.path));
  }
  folder = start;
  // An Express project starts at bin/www, but a program in /usr/bin is alone.
  while (is_among(folder.name(), "build dist lib out src") ||
         (folder.name() == "bin" && files.find(folder, "www"))) {
    folder = files.find(folder_of(folder.path));
  }
  return {folder, ""};
}

}  // namespace

Reading read_node(CodeFiles& files, const Launch& launch) {
  const CodeFile target = files.find(launch.target);
  const bool is_project = launch.kind == Target::NodeProject ||
                          (target.is_folder() && files.find(target, "package.json"));
  const CodeFile script = is_project ? CodeFile() : find_node_script(files, launch.target);
  if (!is_project && !script) return {};
  const auto [root, package] =
      find_package(files, is_project ? target : files.find(folder_of(script.path)));

  SourceTree tree(files, Language::JavaScript);
  if (is_project) {
    for (const char* name : {".next/BUILD_ID", ".output/server", "app.js", "build", "dist",
                             "index.js", "lib", "main.js", "server.js", "src"}) {
      tree.take(files.find(root, name), name);
    }
  } else if (!root || folder_of(script.path) == root.path) {
    // The script's own name may hold a release.
    tree.take(script, "");
  } else {
    const size_t start = root.path == "/" ? 1 : root.path.size() + 1;
    const std::string top = script.path.substr(start, script.path.find('/', start) - start);
    tree.take(script, script.path.substr(start));
    tree.take(files.find(root, top), top);
  }
  tree.add_root(root);

  Reading reading{.version = tree.version()};
  if (is_generic(launch.name)) {
    reading.name = base_name(package);
    if (is_generic(reading.name)) reading.name = telling_folder(root.path);
  }
  if (root.path.find("/node_modules/") != std::string::npos && !is_among(package, node_runners))
    reading.own_code = {package};
  return reading;
}

}  // namespace wick::application
