// What the agent reads from HotSpot's machine code on x86-64.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/hotspot/layout.h"

namespace wick::runtime::hotspot {

// The length of a safepoint poll.
constexpr int64_t poll_bytes(const wick_hotspot_layout& layout) {
  return layout.is_jdk_8 != 0 ? 6 : 3;
}

// From where in a method entry the frame pointer is the callee's. Nothing if it builds no frame.
inline std::optional<uint32_t> end_of_frame_link(std::string_view codelet,
                                                 wick_hotspot_layout& /*layout*/) {
  // push %rax; push %rbp; mov %rsp,%rbp
  constexpr std::string_view link = "\x50\x55\x48\x8b\xec";
  const size_t found = codelet.find(link);
  if (found == std::string_view::npos) return std::nullopt;
  return static_cast<uint32_t>(found + link.size());
}

}  // namespace wick::runtime::hotspot
