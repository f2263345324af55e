// Values as bytes between two processes of one build. Decoding trusts nothing: no length is
// believed beyond the bytes that are there.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/byte_reader.hpp"
#include "base/result.hpp"
#include "base/text.hpp"

namespace wick::sandbox {

// A struct with padding, a bool or an owner in it lists its members:
//   template <> inline constexpr auto sandbox::fields<Pair> = std::tuple(&Pair::a, &Pair::b);
template <typename T>
inline constexpr auto fields = nullptr;

template <typename T>
struct Wire {
  static constexpr bool is_plain = std::is_null_pointer_v<decltype(fields<T>)>;
  static_assert(!is_plain || std::has_unique_object_representations_v<T>, "list its fields");

  static void put(std::string& bytes, const T& value) {
    if constexpr (is_plain) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      const auto one = [&]<typename Member>(Member T::* each) {
        Wire<Member>::put(bytes, value.*each);
      };
      std::apply([&](auto... all) { (one(all), ...); }, fields<T>);
    }
  }

  static T take(ByteReader& reader) {
    if constexpr (is_plain) {
      return reader.read<T>();
    } else {
      T value{};
      const auto one = [&]<typename Member>(Member T::* each) {
        value.*each = Wire<Member>::take(reader);
      };
      std::apply([&](auto... all) { (one(all), ...); }, fields<T>);
      return value;
    }
  }
};

template <>
struct Wire<bool> {
  static void put(std::string& bytes, bool value) { bytes.push_back(value ? 1 : 0); }
  static bool take(ByteReader& reader) { return reader.read<uint8_t>() != 0; }
};

template <>
struct Wire<std::string> {
  static void put(std::string& bytes, const std::string& text) {
    Wire<uint32_t>::put(bytes, static_cast<uint32_t>(text.size()));
    bytes += text;
  }
  static std::string take(ByteReader& reader) {
    const auto text = reader.bytes(reader.read<uint32_t>());
    return {text.begin(), text.end()};
  }
};

template <typename T>
struct Wire<std::vector<T>> {
  static constexpr uint32_t max_items = 1 << 17;

  static void put(std::string& bytes, const std::vector<T>& items) {
    Wire<uint32_t>::put(bytes, static_cast<uint32_t>(items.size()));
    for (const T& item : items) Wire<T>::put(bytes, item);
  }
  static std::vector<T> take(ByteReader& reader) {
    const auto count = reader.read<uint32_t>();
    if (count > max_items) reader.invalidate();
    std::vector<T> items;
    while (reader.ok() && items.size() < count) items.push_back(Wire<T>::take(reader));
    return items;
  }
};

template <typename T>
struct Wire<std::optional<T>> {
  static void put(std::string& bytes, const std::optional<T>& value) {
    Wire<bool>::put(bytes, value.has_value());
    if (value) Wire<T>::put(bytes, *value);
  }
  static std::optional<T> take(ByteReader& reader) {
    return Wire<bool>::take(reader) ? std::optional(Wire<T>::take(reader)) : std::nullopt;
  }
};

template <typename T>
struct Wire<Result<T>> {
  static constexpr size_t max_error_bytes = 1024;

  static void put(std::string& bytes, const Result<T>& result) {
    Wire<bool>::put(bytes, result.has_value());
    if (result) return Wire<T>::put(bytes, *result);
    Wire<ErrorKind>::put(bytes, result.error().kind);
    Wire<std::string>::put(bytes, result.error().message);
  }
  static Result<T> take(ByteReader& reader) {
    if (Wire<bool>::take(reader)) return Wire<T>::take(reader);
    const auto kind = reader.read<ErrorKind>();
    if (kind < ErrorKind::Failed || kind > ErrorKind::NoData) reader.invalidate();
    const std::string message = printable(Wire<std::string>::take(reader));
    return Failure(Error{kind, std::string(cut_utf8(message, max_error_bytes))});
  }
};

template <typename... T>
std::string encode(const T&... values) {
  std::string bytes;
  (Wire<T>::put(bytes, values), ...);
  return bytes;
}

template <typename T>
[[nodiscard]] Result<T> decode(std::string_view bytes) {
  ByteReader reader(bytes);
  T value = Wire<T>::take(reader);
  if (!reader.ok() || !reader.at_end()) return fail(ErrorKind::Invalid, "its reply is malformed");
  return Result<T>(tl::in_place, std::move(value));
}

}  // namespace wick::sandbox
