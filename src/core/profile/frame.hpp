// One call in a stack, with what was known of it when it was named. Plain data.
#pragma once

#include <cstdint>
#include <string_view>

namespace wick {

using StringId = uint32_t;
using FrameId = uint32_t;

// History stores these numbers, so new kinds go at the end.
enum class FrameKind : uint16_t {
  Native,
  Kernel,
  Interpreter,  // the native code of an interpreter or VM itself
  Marker,       // not a function, as "[idle]" and "[truncated]" are not
  Process,      // the root of a stack: the process's name
  Generated,    // code that a perf map names, or of a runtime that this release does not know
  Go,
  Python,
  JavaScript,
  Java,
  Php,
  Ruby,
  Perl,
  Dotnet,
  Beam,  // Erlang and Elixir
};
inline constexpr FrameKind last_frame_kind = FrameKind::Beam;

// A number is 0 and a text is empty where it is not known.
template <typename Text>
struct BasicFrame {
  Text name{};
  Text file{};  // the source
  uint32_t line = 0;
  uint32_t start_line = 0;  // of the function
  uint32_t column = 0;      // from 1
  Text binary{};            // the path of the executable or library that holds the code
  Text build_id{};          // of that file, in hex
  FrameKind kind = FrameKind::Native;
  bool is_unnamed = false;  // the name only says where the code is, as "libc.so.6+0x27280" does
  bool is_inlined = false;  // into the frame before it

  bool operator==(const BasicFrame&) const = default;

  // The same frame with each text converted.
  template <typename Convert>
  auto with_texts(Convert&& convert) const -> BasicFrame<decltype(convert(name))> {
    return {convert(name),   convert(file),     line, start_line, column,
            convert(binary), convert(build_id), kind, is_unnamed, is_inlined};
  }
};

using Frame = BasicFrame<StringId>;  // its texts are in a table, where 0 is the empty one
using FrameText = BasicFrame<std::string_view>;

static_assert(sizeof(Frame) == 32, "frames are hashed as bytes, so they may have no padding");

}  // namespace wick
