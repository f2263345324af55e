// The frames that Wick adds to a stack to say something about it. Any thread.
#pragma once

#include <array>
#include <string_view>

#include "profile/profile.hpp"

namespace wick {

constexpr FrameText marker(std::string_view name) {
  return {.name = name, .kind = FrameKind::Marker};
}

// Follows the process's name in a stack that is not whole. Empty for one that is.
constexpr std::string_view walk_marker(WalkStatus status) {
  constexpr auto names = std::to_array<std::string_view>({
      "",
      "[incomplete: unknown]",
      "[truncated]",
      "[incomplete: table not ready]",
      "[incomplete: no unwind information]",
      "[incomplete: unsupported unwind rule]",
      "[incomplete: stack not readable]",
      "[incomplete: bad return address]",
      "[incomplete: unreadable runtime frame]",
      "[incomplete: 32-bit process]",
  });
  static_assert(names.size() == static_cast<size_t>(last_walk_status) + 1);
  return names.at(static_cast<size_t>(status));
}

constexpr bool is_idle_marker(const FrameText& frame) {
  return frame.kind == FrameKind::Marker && frame.name == idle_frame;
}

// Code that cannot be named. A runtime's own stand-in has its label in brackets, as "[python]".
inline constexpr FrameText unknown_code = {.name = "[unknown]", .is_unnamed = true};
inline constexpr FrameText anonymous_code = {
    .name = "[anonymous]", .kind = FrameKind::Generated, .is_unnamed = true};
inline constexpr FrameText unnamed_python = {
    .name = "[python]", .kind = FrameKind::Python, .is_unnamed = true};
inline constexpr FrameText unnamed_javascript = {
    .name = "[node]", .kind = FrameKind::JavaScript, .is_unnamed = true};
inline constexpr FrameText unnamed_java = {
    .name = "[jvm]", .kind = FrameKind::Java, .is_unnamed = true};
inline constexpr FrameText unnamed_process = {.name = "[unnamed]", .kind = FrameKind::Process};

}  // namespace wick
