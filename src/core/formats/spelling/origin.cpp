#include "formats/spelling/origin.hpp"

#include "base/text.hpp"
#include "formats/spelling/patterns.hpp"
#include "formats/spelling/shapes.hpp"
#include "profile/runtimes.hpp"

namespace wick::formats::spelling {
namespace {

bool is_script(const FrameText& frame) {
  return frame.kind == FrameKind::Generated ? is_hosted(frame) : runtime_of(frame.kind).is_script;
}

// The path where it is known, else what the name has of it.
std::string_view script_path(const FrameText& frame) {
  return frame.file.empty() ? script_in(frame.name) : frame.file;
}

// Scripts name a frame's file, and the path to it tells whose it is.
std::string package_of_script(std::string_view path) {
  static const RE2 python(R"(.*(?:-packages|/python3\.\d+t?)/([^/]+/[^/]+/|[^/.]+))");
  static const RE2 node(R"(.*node_modules/((?:@[^/]+/)?[^/]+))");
  static const RE2 built_in("^(node:[^/]+)");
  static const RE2 gem(R"(.*/gems/([^/]+?)-\d[^/]*/)");
  static const RE2 composer(R"(.*/vendor/([^/]+/[^/]+)/.*\.php$)");
  if (std::string found = first_group(path, python); !found.empty()) {
    if (found.ends_with('/')) found.pop_back();
    std::ranges::replace(found, '/', '.');
    return found;
  }
  for (const RE2* pattern : {&node, &built_in, &gem, &composer}) {
    if (std::string found = first_group(path, *pattern); !found.empty()) return found;
  }
  return std::string(base_name(path));
}

// One chain for C++, Rust, Go and Java, since a name alone does not always tell them apart.
std::string package_of_compiled(std::string_view name, std::string_view file) {
  static const RE2 name_space(R"(^[<&]*(?:mut |dyn )?(\w+)::)");
  static const RE2 go_path(R"(^((?:[\w.~-]+/)+[\w%-]+)\.)");
  static const RE2 java(R"(^([a-z]\w*(?:\.[a-z]\w*)*)\.[A-Z][\w$]*[./])");
  static const RE2 dotted(R"(^(\w+)[.$])");
  static const RE2 release(R"((?:^|/)([A-Za-z][\w+]*)[\w-]*-\d+\.[\d.]*/)");
  static const RE2 directory("([^/]*[^/.][^/]*)/[^/]+$");
  for (const RE2* pattern : {&name_space, &go_path, &java}) {
    if (std::string found = first_group(name, *pattern); !found.empty()) return found;
  }
  std::string prefix = first_group(name, dotted);
  if (!prefix.empty() && !is_clone(name)) return prefix;
  const std::string project = first_group(file, release);
  return project.empty() ? first_group(file, directory) : project;
}

}  // namespace

bool is_hosted(const FrameText& frame) {
  if (frame.kind == FrameKind::Generated)
    return !script_in(frame.name).empty() || frame.file == built_in_file;
  return runtime_of(frame.kind).is_hosted;
}

bool is_stand_in(const FrameText& frame) {
  return frame.is_unnamed && frame.name.starts_with('[');
}

std::string_view installed_path(std::string_view path) {
  for (const std::string_view folder : {"site-packages/", "dist-packages/", "node_modules/"}) {
    const size_t found = path.rfind(folder);
    if (found != std::string_view::npos) return path.substr(found + folder.size());
  }
  return {};
}

std::string package_of(const FrameText& frame) {
  if (frame.kind == FrameKind::Kernel) return "kernel";
  if (frame.kind == FrameKind::Marker || frame.kind == FrameKind::Process || is_stand_in(frame))
    return {};
  if (frame.is_unnamed) return std::string(binary_in(frame.name));
  if (frame.kind == FrameKind::Beam) return std::string(beam_module_in(frame.name));
  if (frame.kind == FrameKind::Dotnet) {
    static const RE2 name_space(R"(^((?:System|Microsoft)\.\w+|\w+)\.)");
    return first_group(frame.name, name_space);
  }
  return is_script(frame) ? package_of_script(script_path(frame))
                          : package_of_compiled(frame.name, frame.file);
}

// Compiled languages and VMs put the package first in a name. Scripts have it
// as a directory or the file's own name.
bool is_in_package(const FrameText& frame, std::string_view package) {
  const std::string_view name = frame.name.substr(frame.name.starts_with('<') ? 1 : 0);
  if (name.starts_with(package) && name.size() > package.size() &&
      contains(".:/+", name.substr(package.size(), 1))) {
    return true;
  }
  if (!is_script(frame)) return false;
  std::string path = "/" + std::string(script_path(frame));
  std::string wanted = "/" + std::string(package) + "/";
  std::ranges::replace(path, '.', '/');
  std::ranges::replace(wanted, '.', '/');
  return contains(path, wanted);
}

std::string_view name_without_script(const FrameText& frame) {
  if (!is_script(frame) || script_in(frame.name).empty()) return frame.name;
  return frame.name.substr(0, frame.name.rfind(" ("));
}

bool may_be_pruned_rest(const FrameText& frame) {
  return frame.name == "other" && frame.file.empty();
}

}  // namespace wick::formats::spelling
