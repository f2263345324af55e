#include "runtime/python/objects.hpp"

#include <array>
#include <cstring>

#include "base/text.hpp"

namespace wick::runtime::python {
namespace {

constexpr uint64_t max_characters = 4096;
constexpr uint64_t max_bytes = 1 << 20;

}  // namespace

std::string Objects::type_name(uint64_t object) {
  const uint64_t type = word(object + build_.object_type);
  if (type == 0) return {};
  if (const std::string* known = type_names_.find(type)) return *known;
  const auto name = memory_.read<std::array<char, 15>>(word(type + build_.type_name));
  if (!name) return {};
  return type_names_.insert(type, {name->data(), strnlen(name->data(), name->size())});
}

std::optional<std::string> Objects::text(uint64_t object) {
  if (type_name(object) != "str") return std::nullopt;
  const uint64_t length = word(object + build_.layout.text_length);
  const uint64_t state = word(object + build_.text_state) >> build_.text_kind_bit;
  const uint64_t width = state & 7;
  const bool is_compact = (state & 8) != 0;
  const bool is_ascii = (state & 16) != 0;
  if (!is_compact || length > max_characters || (width != 1 && width != 2 && width != 4)) {
    return std::nullopt;
  }
  const uint64_t data = object + (is_ascii ? build_.layout.text_ascii : build_.text_wide);
  const auto units = memory_.read_bytes(data, length * width, max_bytes);
  if (!units) return std::nullopt;
  std::string text;
  for (size_t at = 0; at < units->size(); at += width) {
    uint32_t character = 0;
    std::memcpy(&character, units->data() + at, width);
    append_utf8(text, character);
  }
  return text;
}

std::optional<std::string> Objects::bytes(uint64_t object) {
  if (type_name(object) != "bytes") return std::nullopt;
  return memory_.read_bytes(object + build_.bytes_data, word(object + build_.bytes_size),
                            max_bytes);
}

uint64_t Objects::check(uint64_t code) const {
  const auto read = [](void* memory, __u64 address, void* into, __u32 size) -> int {
    return static_cast<const Memory*>(memory)->read(address, {static_cast<uint8_t*>(into), size});
  };
  auto* source = const_cast<Memory*>(&memory_);
  wick_python_code fields{};
  if (wick_python_read_code(read, source, &build_.layout, code, &fields) == 0) return 0;
  return wick_python_check(read, source, &build_.layout, &fields);
}

}  // namespace wick::runtime::python
