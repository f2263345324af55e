// What the agent reads from HotSpot's machine code on arm64.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/hotspot/vm.hpp"

namespace wick::runtime::hotspot {

// The length of a safepoint poll.
constexpr int64_t poll_bytes(const wick_hotspot_layout& /*layout*/) {
  return 4;
}

// From where in a method entry the frame pointer is the callee's. Nothing if it builds no frame.
// Also learns the register in which a caller passes its sp: x13 until JDK 19, and then x19.
inline std::optional<uint32_t> end_of_frame_link(std::string_view codelet,
                                                 wick_hotspot_layout& layout) {
  constexpr uint32_t link = 0x910143fd;             // add fp, sp, #80
  constexpr uint32_t store_caller_sp = 0xa90403ff;  // stp xzr, xN, [sp, #64]
  constexpr uint32_t register_bits = 31U << 10;
  std::optional<uint32_t> linked;
  for (uint32_t end = 4; end <= codelet.size(); end += 4) {
    const auto word = field_of<uint32_t>(codelet, end - 4);
    if (word == link) linked = end;
    if (!linked || (word & ~register_bits) != store_caller_sp) continue;
    layout.caller_sp_register = (word & register_bits) >> 10;
    layout.unfilled_bytes = end - *linked;
    return linked;
  }
  return std::nullopt;
}

}  // namespace wick::runtime::hotspot
