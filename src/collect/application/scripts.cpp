#include "application/scripts.hpp"

#include <algorithm>

#include "application/names.hpp"
#include "application/source_tree.hpp"

namespace wick::application {
namespace {

// A framework loads what is in these by the names of its classes, so no file names another.
constexpr std::string_view project_code =
    "app app.rb config config.ru lib public/index.php routes src";

bool is_project(CodeFiles& files, const CodeFile& folder) {
  return std::ranges::any_of(split("Gemfile composer.json config.ru cpanfile", ' '),
                             [&](std::string_view name) { return bool(files.find(folder, name)); });
}

}  // namespace

Reading read_scripts(CodeFiles& files, const Launch& launch) {
  const CodeFile target = files.find(launch.target);
  if (!target) return {};
  SourceTree tree(files, Language::Script);
  CodeFile root = target;
  bool has_neighbours = true;
  if (!target.is_folder()) {
    // The script's own name may hold a release.
    tree.take(target, "");
    root = files.find(folder_of(target.path));
    // A program in /usr/bin is alone.
    if (is_among(root.name(), "bin exe public sbin script")) {
      root = files.find(folder_of(root.path));
      has_neighbours = false;
    }
  }
  if (target.is_folder() || is_project(files, root)) {
    for (const std::string_view name : split(project_code, ' '))
      tree.take(files.find(root, name), std::string(name));
    has_neighbours = true;
  }
  if (has_neighbours) tree.add_root(root);
  return {is_generic(launch.name) ? telling_folder(root.path) : "", tree.version()};
}

}  // namespace wick::application
