#include "runtime/v8/heap.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t most_array_bytes = 2 << 20;
constexpr int most_pieces = 4096;
constexpr uint32_t most_name_characters = 512;
constexpr uint32_t characters_per_read = 32 << 10;

// fixed-array.h, string.h and instance-type.h, the same from V8 10 to 14.
constexpr uint32_t array_length = 8;
constexpr uint32_t array_data = 16;
constexpr uint32_t string_length_field = 12;
constexpr uint32_t string_first = 16;   // characters, resource, first half, parent or actual string
constexpr uint32_t string_second = 24;  // a resource's characters, second half or offset in parent
constexpr uint32_t first_non_string_type = 128;
constexpr uint32_t oddball_type = 131;
constexpr uint32_t one_byte_bit = 8;
constexpr uint32_t uncached_bit = 16;
constexpr uint32_t shape_mask = 7;
enum Shape { Sequential = 0, Cons = 1, External = 2, Sliced = 3, Thin = 5 };

}  // namespace

std::optional<uint32_t> Heap::type_of(Value object) const {
  const Value map = field(object, 0);
  if (!wick_v8_is_object(map)) return std::nullopt;
  return memory_.read<uint16_t>(map - 1 + metadata_.walker.map_type);
}

uint32_t Heap::string_length(Value string) const {
  return field<uint32_t>(string, string_length_field);
}

std::optional<std::string> Heap::bytes(Value array) const {
  const auto type = type_of(array);
  const bool is_bytecode = type == metadata_.walker.bytecode_type;
  if (!is_bytecode && type != metadata_.bytes_type && type != metadata_.trusted_bytes_type) {
    return std::nullopt;
  }
  const uint32_t data = is_bytecode ? metadata_.walker.bytecode_start : array_data;
  return memory_.read_bytes(array - 1 + data, smi(field(array, array_length)), most_array_bytes);
}

std::vector<Value> Heap::elements(Value array) const {
  const uint64_t count = smi(field(array, array_length));
  if (count > most_array_bytes / sizeof(Value)) return {};
  std::vector<Value> values(count);
  const std::span into(reinterpret_cast<uint8_t*>(values.data()), count * sizeof(Value));
  if (!memory_.read(array - 1 + array_data, into)) values.clear();
  return values;
}

Value Heap::element(Value array, uint32_t index) const {
  if (int64_t{index} >= smi(field(array, array_length))) return 0;
  return field(array, array_data + uint64_t{index} * sizeof(Value));
}

bool Heap::read_characters(uint64_t address, uint32_t count, bool is_wide,
                           const TextSink& sink) const {
  const uint64_t width = is_wide ? 2 : 1;
  std::vector<uint8_t> raw;
  std::u16string units;
  for (uint32_t done = 0; done < count; done += units.size()) {
    units.resize(std::min(count - done, characters_per_read));
    raw.resize(units.size() * width);
    if (!memory_.read(address + done * width, raw)) return false;
    if (is_wide) {
      std::memcpy(units.data(), raw.data(), raw.size());
    } else {
      std::ranges::copy(raw, units.begin());
    }
    sink(units);
  }
  return true;
}

uint64_t Heap::characters_of(Value string, uint32_t type) const {
  if ((type & shape_mask) == Sequential) return string - 1 + string_first;
  if ((type & uncached_bit) == 0) return field(string, string_second);
  // v8-primitive.h: the resource then keeps the pointer, after its vtable.
  return memory_.read<uint64_t>(field(string, string_first) + 8).value_or(0);
}

bool Heap::read_text(Value string, uint32_t limit, const TextSink& sink, uint32_t from) const {
  struct Substring {
    Value string;
    uint32_t start, count;
  };
  std::vector<Substring> pending = {{string, from, std::min(string_length(string) - from, limit)}};
  for (int pieces = 0; !pending.empty(); ++pieces) {
    const auto [piece, start, count] = pending.back();
    pending.pop_back();
    const uint32_t type = type_of(piece).value_or(first_non_string_type);
    if (pieces == most_pieces || type >= first_non_string_type ||
        uint64_t{start} + count > string_length(piece)) {
      return false;
    }
    const uint32_t shape = type & shape_mask;
    if (shape == Sequential || shape == External) {
      const bool is_wide = (type & one_byte_bit) == 0;
      const uint64_t address = characters_of(piece, type) + uint64_t{start} * (is_wide ? 2 : 1);
      if (!read_characters(address, count, is_wide, sink)) return false;
      continue;
    }
    const Value first = field(piece, string_first);
    if (shape != Cons) {
      const uint32_t skipped = shape == Sliced ? smi(field(piece, string_second)) : 0;
      pending.push_back({first, start + skipped, count});
      continue;
    }
    const uint32_t split = string_length(first);
    const uint32_t in_first = std::min(count, split - std::min(split, start));
    if (in_first < count) {
      pending.push_back({field(piece, string_second), start + in_first - split, count - in_first});
    }
    if (in_first > 0) pending.push_back({first, start, in_first});
  }
  return true;
}

std::optional<std::string> Heap::substring(Value string, uint32_t from, uint32_t count) const {
  std::u16string units;
  if (!read_text(string, count, [&](auto more) { units += more; }, from)) return std::nullopt;
  return from_utf16(units);
}

std::optional<std::string> Heap::text(Value object, uint64_t offset) const {
  const auto string = memory_.read<Value>(object - 1 + offset);
  if (!string) return std::nullopt;
  const bool is_text = wick_v8_is_object(*string) && type_of(*string) != oddball_type;
  auto found = is_text ? substring(*string, 0, most_name_characters) : "";
  return memory_.read<Value>(object - 1 + offset) == string ? std::move(found) : std::nullopt;
}

}  // namespace wick::runtime::v8
