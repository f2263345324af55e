// Hashes for table keys. They are not stable across builds and never reach a disk or a wire.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <type_traits>

namespace wick {

template <typename T>
  requires std::has_unique_object_representations_v<T>
size_t hash_bytes(std::span<const T> values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

// For structs without padding.
struct BytesHash {
  template <typename T>
  size_t operator()(const T& value) const {
    return hash_bytes(std::span<const T>(&value, 1));
  }
};

}  // namespace wick
