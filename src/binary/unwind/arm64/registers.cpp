#include "unwind/arm64/registers.hpp"

#include <algorithm>
#include <utility>

namespace wick::unwind::arm64 {

wick_rule rule_for(const Frame& frame) {
  constexpr wick_rule unsupported{.kind = WICK_RULE_UNSUPPORTED};
  if (!std::in_range<int32_t>(frame.cfa_offset) || frame.ra_slot > 0 || frame.fp_slot > 0) {
    return unsupported;
  }
  // GCC and Go save both registers at the bottom of a frame, however large it is.
  const int64_t lowest = std::min(frame.ra_slot, frame.fp_slot);
  const int64_t strides = lowest < INT16_MIN ? lowest / WICK_RULE_SLOT_STRIDE + 1 : 0;
  if (!std::in_range<int16_t>(strides)) return unsupported;
  const int64_t origin = strides * WICK_RULE_SLOT_STRIDE;
  const int64_t ra = frame.ra_slot != 0 ? frame.ra_slot - origin : frame.ra_register;
  const int64_t saved_fp = frame.fp_slot != 0 ? frame.fp_slot - origin : 0;
  if (!std::in_range<int16_t>(ra)) return unsupported;
  const bool fp_lost =
      frame.fp_lost || !std::in_range<int16_t>(saved_fp) || (frame.fp_slot != 0 && saved_fp == 0);
  // The walker follows the link register as its auxiliary one, and every call overwrites that.
  const int flags = WICK_RULE_AUX_LOST | (frame.ra_slot == 0 ? WICK_RULE_RA_IN_REGISTER : 0) |
                    (fp_lost ? WICK_RULE_FP_LOST : 0);
  return {.cfa_offset = static_cast<int32_t>(frame.cfa_offset),
          .argument = static_cast<int16_t>(strides),
          .ra_offset = static_cast<int16_t>(ra),
          .fp_offset = static_cast<int16_t>(fp_lost ? 0 : saved_fp),
          .kind = WICK_RULE_REGISTER,
          .flags = static_cast<uint8_t>(flags),
          .cfa_register = frame.base};
}

}  // namespace wick::unwind::arm64
