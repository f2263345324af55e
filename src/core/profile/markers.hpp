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
      "[incomplete: runtime not read]",
  });
  static_assert(names.size() == static_cast<size_t>(last_walk_status) + 1);
  return names.at(static_cast<size_t>(status));
}

// Leaves of the stacks of waits.
inline constexpr FrameText idle_marker = marker("[idle]");
inline constexpr FrameText queued_marker = marker("[waiting for a CPU]");
inline constexpr FrameText throttled_marker = marker("[throttled]");

// In place of the callers in a virtual thread that could not be read.
inline constexpr FrameText heap_frames_marker = marker("[frames on the heap]");

// Stand-ins for what has no name. Each runtime has one more, in runtimes.hpp.
inline constexpr FrameText unknown_code = {.name = "[unknown]", .is_unnamed = true};
inline constexpr FrameText anonymous_code = {
    .name = "[anonymous]", .kind = FrameKind::Generated, .is_unnamed = true};
inline constexpr FrameText unnamed_process = {.name = "[unnamed]", .kind = FrameKind::Process};

}  // namespace wick
