// The language runtimes, each known by the kind of its frames. Any thread.
#pragma once

#include <array>
#include <string_view>

#include "profile/frame.hpp"

namespace wick {

struct RuntimeFacts {
  FrameKind kind;
  std::string_view label;     // the value of the label `runtime`, and the name in `wick status`
  std::string_view stand_in;  // the frame for its code where that cannot be named
  bool is_hosted;             // its code is run by an interpreter or VM
  bool is_script = false;     // its frames' names end with their file
};

inline constexpr auto known_runtimes = std::to_array<RuntimeFacts>({
    {FrameKind::Native, "", "[unknown]", false},  // none
    {FrameKind::Go, "go", "[unknown]", false},
    {FrameKind::Python, "python", "[python]", true, true},
    {FrameKind::JavaScript, "node", "[node]", true, true},
    {FrameKind::Java, "jvm", "[jvm]", true},
    {FrameKind::Php, "php", "[php]", true, true},
    {FrameKind::Ruby, "ruby", "[ruby]", true, true},
    {FrameKind::Perl, "perl", "[perl]", true, true},
    {FrameKind::Dotnet, "dotnet", "[dotnet]", true},
    {FrameKind::Beam, "beam", "[beam]", true},
});

// The file of a script's code that was compiled from a string, and of a function that its
// interpreter provides.
inline constexpr std::string_view evaluated_file = "<eval>";
inline constexpr std::string_view built_in_file = "<built-in>";

// The entry for none, if the kind is no runtime's.
constexpr const RuntimeFacts& runtime_of(FrameKind kind) {
  for (const RuntimeFacts& facts : known_runtimes) {
    if (facts.kind == kind) return facts;
  }
  return known_runtimes.front();
}

constexpr FrameKind runtime_labelled(std::string_view label) {
  for (const RuntimeFacts& facts : known_runtimes) {
    if (facts.label == label) return facts.kind;
  }
  return FrameKind::Native;
}

constexpr FrameText unnamed_code(FrameKind runtime) {
  return {.name = runtime_of(runtime).stand_in, .kind = runtime, .is_unnamed = true};
}

}  // namespace wick
