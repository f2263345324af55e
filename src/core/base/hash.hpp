// Hashes for table keys. They are not stable across builds and never reach a disk or a wire.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace wick {

// Inline, because most keys are a word or two and nearly all of the agent's work is lookups.
inline size_t hash_text(std::string_view text) {
  const auto fold = [](uint64_t value) {
    const auto product = static_cast<unsigned __int128>(value) * 0x9e3779b97f4a7c15;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  };
  uint64_t hash = fold(text.size() + 1);
  uint64_t word = 0;
  for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    hash = fold(hash ^ word);
  }
  word = 0;
  for (const char byte : text) word = word << 8 | static_cast<uint8_t>(byte);
  return fold(hash ^ word);
}

template <typename T>
  requires std::has_unique_object_representations_v<T>
size_t hash_bytes(std::span<const T> values) {
  return hash_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

// For structs without padding.
struct BytesHash {
  template <typename T>
  size_t operator()(const T& value) const {
    return hash_bytes(std::span<const T>(&value, 1));
  }
};

}  // namespace wick
