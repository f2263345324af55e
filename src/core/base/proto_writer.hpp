// Appends protobuf fields to a string, for the bulk of a profile: a generated message would take an
// allocation for each string and frame. Messages that follow one another merge, so the small
// remainder can still come from generated code. One thread.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wick {

class ProtoWriter {
 public:
  // A zero is left out.
  ProtoWriter& number(int field, uint64_t value) {
    return value == 0 ? *this : varint(static_cast<uint64_t>(field) << 3).varint(value);
  }

  // Also for a nested message, or a packed list of varints.
  ProtoWriter& bytes(int field, std::string_view value) {
    varint(static_cast<uint64_t>(field) << 3 | 2).varint(value.size());
    bytes_ += value;
    return *this;
  }

  ProtoWriter& varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
    bytes_ += static_cast<char>(value);
    return *this;
  }

  // Keeps its memory.
  ProtoWriter& clear() {
    bytes_.clear();
    return *this;
  }

  std::string& written() { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace wick
