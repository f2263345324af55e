// A cursor over untrusted little-endian bytes. A read past the end gives zero and makes ok() false
// for good, so a parser checks once per record instead of once per field.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace wick {

class ByteReader {
 public:
  ByteReader() = default;
  explicit ByteReader(std::span<const uint8_t> bytes) : bytes_(bytes) {}
  explicit ByteReader(std::string_view bytes)
      : bytes_(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) {}

  bool ok() const { return ok_; }
  size_t position() const { return position_; }
  size_t remaining() const { return bytes_.size() - position_; }
  bool at_end() const { return remaining() == 0; }

  void invalidate() {
    ok_ = false;
    position_ = bytes_.size();
  }

  std::span<const uint8_t> bytes(uint64_t count) {
    if (count > remaining()) {
      invalidate();
      return {};
    }
    position_ += count;
    return bytes_.subspan(position_ - count, count);
  }

  void skip(uint64_t count) { bytes(count); }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T read() {
    T value{};
    const auto raw = bytes(sizeof(T));
    if (!raw.empty()) std::memcpy(&value, raw.data(), sizeof(T));
    return value;
  }

  uint64_t uleb128() { return leb128(false); }
  int64_t sleb128() { return static_cast<int64_t>(leb128(true)); }

  // The text up to a NUL, which is consumed too.
  std::string_view c_string() {
    const auto* start = reinterpret_cast<const char*>(bytes_.data() + position_);
    const size_t length = at_end() ? 0 : strnlen(start, remaining());
    skip(length + 1);
    return ok_ ? std::string_view(start, length) : std::string_view();
  }

 private:
  uint64_t leb128(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = read<uint8_t>();
      value |= uint64_t{byte & 0x7fU} << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 57) value |= ~uint64_t{0} << (shift + 7);
      return ok_ ? value : 0;
    }
    invalidate();
    return 0;
  }

  std::span<const uint8_t> bytes_;
  size_t position_ = 0;
  bool ok_ = true;
};

}  // namespace wick
