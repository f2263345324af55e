#include "query/callers.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "profile/builder.hpp"

namespace wick::query {
namespace {

enum class Code : uint8_t { Mark, Native, Go, Script, Java };

struct FrameRole {
  Code code = Code::Native;
  bool is_system = false;
};

FrameRole role_of(const std::string& name, const std::string& file) {
  static const RE2 script(R"(\(.+\)$)");
  static const RE2 script_library(
      R"(\((threading|queue|selectors|socket|ssl|subprocess)\.py\)$|\((node:|<frozen ))");
  static const RE2 script_library_file(R"(/python3\.\d+t?/|^node:|^<frozen )");
  static const RE2 java(R"(^([a-z]\w*\.)*[A-Z][\w$]*\.[\w$<>]+$)");
  static const RE2 system_name(
      R"(^(_|<?(std|core|alloc)::|operator new|(pthread|lll|futex|sem|epoll|clock)_|)"
      R"(lib(c|pthread|stdc\+\+|c\+\+|gcc_s|jemalloc|tcmalloc\w*)[.-]|ld-|)"
      R"((java|jdk|sun|runtime|sync|syscall|time|net|os|io|bufio)\.|(internal|runtime)/))");
  static const RE2 system_call(
      "syscall|p?(read|write)(v|64)?|(recv|send)(from|to|m?msg)?|p?(poll|select)|accept4?|connect|"
      "open(at)?(64)?|close|f(data)?sync|flock|ioctl|(u|nano)?sleep|pause|sig(timed)?wait(info)?|"
      "wait(4|pid|id)?|sched_yield|(m|c|re|aligned_|sysm)alloc|posix_memalign|memalign|strn?dup|"
      "mem(cpy|move|set)|mmap(64)?|start_thread|clone3?");
  static const RE2 system_file(R"(^/usr/include/|sysdeps/|^\./(nptl|malloc|libio|elf|posix)/)");
  if (name.starts_with('[') || name.ends_with(" [k]")) return {Code::Mark, true};
  if (name.find(" (") != name.npos && RE2::PartialMatch(name, script)) {
    const bool installed = file.find("-packages/") != file.npos;
    return {Code::Script, !installed && (RE2::PartialMatch(name, script_library) ||
                                         RE2::PartialMatch(file, script_library_file))};
  }
  const bool is_system = RE2::PartialMatch(name, system_name) ||
                         RE2::FullMatch(name, system_call) || RE2::PartialMatch(file, system_file);
  if (name.starts_with("runtime.") || file.ends_with(".go")) return {Code::Go, is_system};
  return {RE2::PartialMatch(name, java) ? Code::Java : Code::Native, is_system};
}

FrameId caller_in(std::span<const FrameId> stack, const std::vector<FrameRole>& roles) {
  const auto has = [&](Code code) {
    return std::ranges::any_of(stack, [&](FrameId frame) { return roles[frame].code == code; });
  };
  // A Go method is spelled like a Java one.
  const bool hosted = has(Code::Script) || (has(Code::Java) && !has(Code::Go));
  std::optional<FrameId> innermost;
  // The first frame is usually the process's name.
  for (const FrameId frame : stack.subspan(1) | std::views::reverse) {
    const auto [code, is_system] = roles[frame];
    if (code == Code::Mark || (hosted && code == Code::Native)) continue;
    if (!is_system) return frame;
    if (!innermost) innermost = frame;
  }
  return innermost.value_or(stack.front());
}

}  // namespace

std::optional<Profile> by_caller(const Profile& profile) {
  if (profile.value_type.type == ProfileType::Cpu) return std::nullopt;
  std::vector<FrameRole> roles;
  roles.reserve(profile.frames.size());
  for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    roles.push_back(role_of(profile.name(frame), profile.file(frame)));
  }
  ProfileBuilder builder;
  for (const Sample& sample : profile.samples) {
    const auto stack = profile.stack(sample);
    if (stack.empty()) continue;
    const FrameId caller = caller_in(stack, roles);
    builder.add(std::array{builder.frame(profile.name(caller), profile.file(caller),
                                         profile.frames[caller].line)},
                sample.value);
  }
  return std::move(builder).finish();
}

}  // namespace wick::query
