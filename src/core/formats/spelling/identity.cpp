#include "formats/spelling/identity.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/spelling/origin.hpp"
#include "formats/spelling/patterns.hpp"
#include "formats/spelling/shapes.hpp"
#include "profile/runtimes.hpp"

namespace wick::formats::spelling {
namespace {

// A version, a date or a commit, with what joins it to a name. "v2" alone is as often an API's.
const RE2& release_mark() {
  static const RE2 mark(R"([-_@.]?v?\d+(\.\d+)+([-+][\w.]+)?$|[-_@.]?\d{4}-?\d\d-?\d\d[\w:.-]*$|)"
                        R"((^|[-_@.])(\d[0-9a-f]{6,}|[a-f]+\d[0-9a-f]{5,})$)");
  return mark;
}

std::string without_release_folders(std::string_view path) {
  std::string kept;
  std::string_view previous;
  for (const std::string_view part : split(path.substr(0, path.rfind('/') + 1), '/')) {
    const std::string_view parent = std::exchange(previous, part);
    if (parent == "releases" || part == "." || part == "current" || part == "releases") continue;
    std::string folder(part);
    RE2::Replace(&folder, release_mark(), "");
    if (!folder.empty()) kept += folder + "/";
  }
  return kept += base_name(path);
}

}  // namespace

std::string home_of(const FrameText& frame, Origin origin) {
  static const RE2 standard(R"(/python\d\.?\d*t?/(.+))");
  if (frame.file.empty() || origin < Origin::Standard) return {};
  // A VM's names have their packages.
  if (runtime_of(frame.kind).is_hosted && !runtime_of(frame.kind).is_script) return {};
  if (is_hosted(frame)) {
    if (const auto installed = installed_path(frame.file); !installed.empty())
      return std::string(installed);
    std::string within = origin == Origin::Standard ? first_group(frame.file, standard) : "";
    return within.empty() ? without_release_folders(frame.file) : within;
  }
  if (frame.kind == FrameKind::Go) {
    return frame.name.starts_with("main.") ? without_release_folders(frame.file) : "";
  }
  // A line of a header can turn up in any function that includes it.
  if (!ends_with_any(frame.file, {".c", ".cc", ".cpp", ".cxx", ".rs"})) return {};
  if (origin == Origin::Own) return without_release_folders(frame.file);
  return contains(frame.name, "::") ? "" : std::string(base_name(frame.file));
}

std::string without_release(std::string_view path) {
  std::string name(base_name(path));
  if (const size_t ending = name.find(".so."); ending != std::string::npos) name.resize(ending + 3);
  RE2::Replace(&name, release_mark(), "");
  return name.empty() ? std::string(base_name(path)) : name;
}

bool is_anonymous(const FrameText& frame) {
  const std::string_view name = name_without_script(frame);
  return contains(name, "{lambda}") || starts_with_any(name, {"block in ", "block (", "<sort>"}) ||
         ends_with_any(name, {"(anonymous)", "<lambda>", "<genexpr>", "comp>", "{{closure}}",
                              "{closure}", "::__ANON__"});
}

bool is_in_package_file(const FrameText& frame) {
  const std::string_view script = is_hosted(frame) ? script_in(frame.name) : "";
  return script == "__init__.py";
}

std::string stem_of(const FrameText& frame) {
  static const RE2 made_up(
      R"((\.func|\.gowrap|\.deferwrap|-range|Accessor|\$Proxy|\._omp_fn\.|\.llvm\.|closure#)[\d.]*\d|)"
      R"((\$|__tilt_)\d+\b|(\$\$|::h|\$HibernateProxy\$|\$ByteBuddy\$|\$MockitoMock\$)\w*\d\w*|([/.]0x)[0-9a-f]+)");
  if (frame.kind == FrameKind::Process) return without_release(frame.name);
  if (const auto binary = binary_in(frame.name); frame.is_unnamed && !binary.empty())
    return without_release(binary);
  std::string stem(frame.name);
  RE2::GlobalReplace(&stem, made_up, R"(\1\2\3\4)");
  return stem;
}

std::string_view bare_name(const FrameText& frame) {
  const std::string_view name = name_without_script(frame);
  return name.substr(name.find_last_of(".:") + 1);
}

std::string name_at(const FrameText& frame, std::string_view place) {
  return fmt::format("{} ({})", name_without_script(frame), place);
}

}  // namespace wick::formats::spelling
