#include "formats/spelling/origin.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "formats/spelling/shapes.hpp"
#include "profile/runtimes.hpp"

namespace wick::formats::spelling {
namespace {

bool has_match(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

std::string first_group(std::string_view text, const RE2& pattern) {
  std::string group;
  RE2::PartialMatch({text.data(), text.size()}, pattern, &group);
  return group;
}

bool is_script(const FrameText& frame) {
  return is_hosted(frame) && frame.kind != FrameKind::Java;
}

// The path where it is known, else what the name has of it.
std::string_view script_path(const FrameText& frame) {
  return frame.file.empty() ? script_in(frame.name) : frame.file;
}

bool is_system_script(const FrameText& frame) {
  static const RE2 module(
      R"(^(threading|queue|selectors|socket|ssl|subprocess)\.py$|^node:|^<frozen )");
  static const RE2 path(R"(/python3\.\d+t?/|^node:|^<frozen )");
  return !contains(frame.file, "-packages/") &&
         (has_match(script_in(frame.name), module) || has_match(frame.file, path));
}

// For Go too: without its source file, a Go function may have been taken for a native one.
bool is_system_native(const FrameText& frame) {
  static const RE2 system_name(
      R"(^(_|<?(std|core|alloc)::|operator new|(pthread|lll|futex|sem|epoll|clock)_|)"
      R"(lib(c|pthread|stdc\+\+|c\+\+|gcc_s|jemalloc|tcmalloc\w*)[.-]|ld-|)"
      R"((runtime|sync|syscall|time|net|os|io|bufio)\.|(internal|runtime)/))");
  static const RE2 system_call(
      "syscall|p?(read|write)(v|64)?|(recv|send)(from|to|m?msg)?|p?(poll|select)|accept4?|connect|"
      "open(at)?(64)?|close|f(data)?sync|flock|ioctl|(u|nano)?sleep|pause|sig(timed)?wait(info)?|"
      "wait(4|pid|id)?|sched_yield|(m|c|re|aligned_|sysm)alloc|posix_memalign|memalign|strn?dup|"
      "mem(cpy|move|set)|mmap(64)?|start_thread|clone3?");
  static const RE2 system_file(R"(^/usr/include/|sysdeps/|^\./(nptl|malloc|libio|elf|posix)/)");
  return has_match(frame.name, system_name) ||
         RE2::FullMatch({frame.name.data(), frame.name.size()}, system_call) ||
         has_match(frame.file, system_file);
}

// Python and JavaScript name a frame's file, and the path to it tells whose it is.
std::string package_of_script(std::string_view path) {
  static const RE2 python(R"(.*(?:-packages|/python3\.\d+t?)/([^/]+/[^/]+/|[^/.]+))");
  static const RE2 node(R"(.*node_modules/((?:@[^/]+/)?[^/]+))");
  static const RE2 built_in("^(node:[^/]+)");
  if (std::string found = first_group(path, python); !found.empty()) {
    if (found.ends_with('/')) found.pop_back();
    std::ranges::replace(found, '/', '.');
    return found;
  }
  for (const RE2* pattern : {&node, &built_in}) {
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
  if (frame.kind == FrameKind::Generated) return !script_in(frame.name).empty();
  return runtime_of(frame.kind).is_hosted;
}

bool is_stand_in(const FrameText& frame) {
  return frame.is_unnamed && frame.name.starts_with('[');
}

bool is_system(const FrameText& frame) {
  if (frame.kind == FrameKind::Java) return starts_with_any(frame.name, {"java.", "jdk.", "sun."});
  return is_script(frame) ? is_system_script(frame) : is_system_native(frame);
}

std::string package_of(const FrameText& frame) {
  if (frame.kind == FrameKind::Kernel) return "kernel";
  if (frame.kind == FrameKind::Marker || frame.kind == FrameKind::Process || is_stand_in(frame))
    return {};
  if (frame.is_unnamed) return std::string(binary_in(frame.name));
  return is_script(frame) ? package_of_script(script_path(frame))
                          : package_of_compiled(frame.name, frame.file);
}

// Compiled languages and the JVM put the package first in a name. Python and JavaScript have it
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
