// Reads objects in the heap of a running V8, which may move or free them at any time.
// The collector's thread. Limits: arrays of 2 MiB, strings of 4,096 pieces.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/memory.hpp"
#include "runtime/v8/metadata.hpp"

namespace wick::runtime::v8 {

// A pointer to an object plus 1, or a small integer (a Smi). A failed read gives 0, which is no
// object, so that a chain of reads needs checking only at its end.
using Value = uint64_t;

inline int32_t smi(Value value) {
  return static_cast<int32_t>(value >> 32);
}

// A weak reference has one more bit set.
inline Value strong(Value value) {
  return value & ~Value{2};
}

class Heap {
 public:
  using TextSink = std::function<void(std::u16string_view)>;

  Heap(const Memory& memory, const Metadata& metadata) : memory_(memory), metadata_(metadata) {}

  const Memory& memory() const { return memory_; }
  const Metadata& metadata() const { return metadata_; }

  template <typename T = Value>
  T field(Value object, uint64_t offset) const {
    return wick_v8_is_object(object) ? memory_.read<T>(object - 1 + offset).value_or(0) : 0;
  }

  std::optional<uint32_t> type_of(Value object) const;
  uint32_t string_length(Value string) const;

  // The contents of a BytecodeArray, or of a byte array of any kind.
  std::optional<std::string> bytes(Value array) const;

  // Of an array of any kind that holds values.
  std::vector<Value> elements(Value array) const;
  Value element(Value array, uint32_t index) const;

  // Gives at most `limit` characters to `sink`, piece by piece. False if any could not be read.
  bool read_text(Value string, uint32_t limit, const TextSink& sink, uint32_t from = 0) const;
  std::optional<std::string> substring(Value string, uint32_t from, uint32_t count) const;

  // The first 512 characters of the string in a field, as UTF-8. Empty if the field holds a number
  // or undefined, and nothing if the string moved while it was read.
  std::optional<std::string> text(Value object, uint64_t offset) const;

 private:
  bool read_characters(uint64_t address, uint32_t count, bool is_wide, const TextSink& sink) const;
  uint64_t characters_of(Value string, uint32_t type) const;

  const Memory& memory_;
  const Metadata& metadata_;
};

}  // namespace wick::runtime::v8
