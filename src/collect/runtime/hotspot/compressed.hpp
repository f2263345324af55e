// HotSpot's compressed numbers, in which it writes scopes and line tables.
#pragma once

#include "base/byte_reader.hpp"

namespace wick::runtime::hotspot {

constexpr size_t max_number_bytes = 5;

// Digits of base 64, lowest first, the last being below 192. Newer JVMs add 1 to each byte.
inline uint32_t read_number(ByteReader& bytes, bool skips_zero) {
  uint32_t value = 0;
  for (size_t i = 0; i < max_number_bytes; ++i) {
    const uint32_t byte = bytes.read<uint8_t>();
    if (skips_zero && byte == 0) bytes.invalidate();
    value += (byte - (skips_zero ? 1 : 0)) << (6 * i);
    if (byte < 192) break;
  }
  return value;
}

// The sign is the lowest bit. The result wraps, to be added to an unsigned number.
inline uint32_t read_difference(ByteReader& bytes, bool skips_zero) {
  const uint32_t value = read_number(bytes, skips_zero);
  return value >> 1 ^ (0 - (value & 1));
}

}  // namespace wick::runtime::hotspot
