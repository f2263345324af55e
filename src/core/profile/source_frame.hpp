// A frame that owns its texts, as a reader of debug information or of a runtime finds it. It has no
// binary or build id, which are the same for a whole file. Plain data.
#pragma once

#include <string>

#include "profile/frame.hpp"

namespace wick {

struct SourceFrame {
  std::string name;
  std::string file;
  uint32_t line = 0;
  uint32_t start_line = 0;
  uint32_t column = 0;
  FrameKind kind = FrameKind::Native;
  bool is_unnamed = false;
  bool is_inlined = false;

  bool operator==(const SourceFrame&) const = default;

  static SourceFrame of(const FrameText& frame) {
    return {std::string(frame.name),
            std::string(frame.file),
            frame.line,
            frame.start_line,
            frame.column,
            frame.kind,
            frame.is_unnamed,
            frame.is_inlined};
  }

  FrameText text() const {
    return {name, file, line, start_line, column, {}, {}, kind, is_unnamed, is_inlined};
  }
};

}  // namespace wick
