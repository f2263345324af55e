// pprof has no field for a frame's kind. So code that is in no file goes under a mapping that is
// named for its kind, as perf's kernel does. Any thread.
#pragma once

#include <string_view>

#include "profile/runtimes.hpp"

namespace wick::formats {

// With a number, the build id of the mapping that processes' names go under: what one sample
// weighs. Pyroscope keeps no period, but it keeps mappings, and they make no series.
inline constexpr std::string_view weight_prefix = "wick-sample-weight-";

// Empty for the kinds that are told by their file or their spelling.
constexpr std::string_view mapping_for(FrameKind kind) {
  switch (kind) {
    case FrameKind::Kernel:
      return "[kernel.kallsyms]";
    case FrameKind::Interpreter:
      return "[interpreter]";
    case FrameKind::Process:
      return "[process]";
    case FrameKind::Generated:
      return "[generated]";
    default:
      return runtime_of(kind).is_hosted ? runtime_of(kind).stand_in : "";
  }
}

// Native for any other mapping.
constexpr FrameKind kind_of_mapping(std::string_view name) {
  for (int number = 0; number <= static_cast<int>(last_frame_kind); ++number) {
    if (name == mapping_for(static_cast<FrameKind>(number))) return static_cast<FrameKind>(number);
  }
  return FrameKind::Native;
}

}  // namespace wick::formats
