#include "runtime/ruby/objects.hpp"

namespace wick::runtime::ruby {
namespace {

constexpr uint64_t type_mask = 0x1f;
constexpr uint64_t class_type = 2;
constexpr uint64_t module_type = 3;
constexpr uint64_t string_type = 5;
constexpr uint64_t array_type = 7;
// A string has it if its text lies elsewhere, and an array if its elements do not.
constexpr uint64_t embedding_flag = 1 << 13;

constexpr uint64_t max_string_bytes = 1024;
constexpr uint64_t max_data_bytes = 4 << 20;
constexpr uint64_t class_bytes = 160;
constexpr uint64_t max_class_variables = 256;
constexpr int max_symbol_searches = 16;

}  // namespace

std::string Objects::string(uint64_t object) const {
  const auto words = memory_.read<std::array<uint64_t, 4>>(object);
  if (!words || ((*words)[0] & type_mask) != string_type) return {};
  auto [flags, type, size, text] = *words;
  if ((flags & embedding_flag) == 0) {
    text = object + (build_.release == 31 ? 16 : 24);
    if (build_.release == 31) size = flags >> 14 & 31;
  }
  return memory_.read_bytes(text, size, max_string_bytes).value_or("");
}

uint64_t Objects::element(uint64_t array, uint64_t index) const {
  const auto words = memory_.read<std::array<uint64_t, 5>>(array);
  if (!words || ((*words)[0] & type_mask) != array_type) return 0;
  if (((*words)[0] & embedding_flag) != 0) return memory_.word(array + 16 + 8 * index);
  return index < (*words)[2] ? memory_.word((*words)[4] + 8 * index) : 0;
}

std::string Objects::path(uint64_t string_or_pair) const {
  // The pair has the path as it was given, and the real one.
  for (const uint64_t index : {1, 0}) {
    if (std::string text = string(element(string_or_pair, index)); !text.empty()) return text;
  }
  return string(string_or_pair);
}

// Rows of 512 pairs, each of a text and its symbol.
std::string Objects::symbol_in(uint64_t table, uint64_t id) const {
  // An operator is its own number. Any other has its kind in the low bits.
  const uint64_t number = id < 1024 ? id : id >> 4;
  return string(element(element(table, number / 512), number % 512 * 2));
}

// ruby_global_symbols has a count, a pointer and then the table.
void Objects::find_symbols() {
  const uint64_t start = build_.data.start & ~7U;
  const auto data = memory_.read_bytes(base_ + start, build_.data.size, max_data_bytes);
  if (!data) return;
  ++places_.symbol_searches;
  std::array<uint64_t, 3> last{};
  for (ByteReader reader(*data); !reader.at_end();) {
    last = {last[1], last[2], reader.read<uint64_t>()};
    if (last[0] < 256 || last[0] > (1 << 26) || last[1] == 0 || last[2] == 0 ||
        (last[1] | last[2]) % 8 != 0 || symbol_in(last[2], '+') != "+") {
      continue;
    }
    places_.symbols = start + reader.position() - 8;
    return;
  }
}

std::string Objects::symbol(uint64_t id) {
  if (const std::string* known = symbols_.find(id)) return *known;
  if (places_.symbols == 0 && places_.symbol_searches < max_symbol_searches) find_symbols();
  std::string text = symbol_in(memory_.word(base_ + places_.symbols), id);
  return text.empty() ? text : symbols_.insert(id, text);
}

// Object has a name that is known, and a singleton class that is attached to it.
void Objects::find_class_fields() {
  const uint64_t object = memory_.word(base_ + build_.object_class);
  const uint64_t singleton = memory_.word(object + 8);
  for (uint64_t offset = 24; object != 0 && offset < class_bytes; offset += 8) {
    if (string(memory_.word(object + offset)) == "Object") places_.class_name = offset;
    if (memory_.word(singleton + offset) == object) places_.attached_object = offset;
  }
}

// Before 3.3 it is a hidden instance variable: in a hash table, or in 3.2 where the shape says.
uint64_t Objects::class_field(uint64_t object, uint64_t offset, std::string_view variable) {
  if (build_.release >= 33) return offset != 0 ? memory_.word(object + offset) : 0;
  if (build_.release == 31) {
    const uint64_t table = memory_.word(memory_.word(object + 24) + 8);
    const uint64_t count = std::min(memory_.word(table + 40), max_class_variables);
    const uint64_t entries = memory_.word(table + 48);
    for (uint64_t entry = entries; entry - entries < 24 * count; entry += 24) {
      if (symbol(memory_.word(entry + 8)) == variable) return memory_.word(entry + 16);
    }
    return 0;
  }
  struct Shape {
    uint64_t children, variable;
    uint32_t count, capacity, type, parent;
  };
  const uint64_t shapes = memory_.word(memory_.word(base_ + build_.vm) + build_.vm_shapes);
  uint64_t id = memory_.word(object) >> 32;
  for (uint64_t i = 0; i < max_class_variables; ++i) {
    const auto shape = memory_.read<Shape>(shapes + sizeof(Shape) * id);
    if (!shape || shape->count == 0) break;
    if (symbol(shape->variable) == variable)
      return memory_.word(memory_.word(object + 32) + uint64_t{8} * (shape->count - 1));
    id = shape->parent;
  }
  return 0;
}

std::string Objects::method_prefix(uint64_t owner) {
  if (build_.release >= 33 && places_.class_name == 0) find_class_fields();
  const uint64_t flags = memory_.word(owner);
  const bool is_singleton =
      (flags & type_mask) == class_type && (flags & build_.singleton_flag()) != 0;
  if (is_singleton) owner = class_field(owner, places_.attached_object, "__attached__");
  const uint64_t type = memory_.word(owner) & type_mask;
  if (type != class_type && type != module_type) return {};
  const std::string name = string(class_field(owner, places_.class_name, "__classpath__"));
  // One that no constant holds is called by its address.
  return name.empty() || name.starts_with('#') ? "" : name + (is_singleton ? "." : "#");
}

}  // namespace wick::runtime::ruby
