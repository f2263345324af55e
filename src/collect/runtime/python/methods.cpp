#include "runtime/python/methods.hpp"

#include <array>

namespace wick::runtime::python {
namespace {

constexpr uint64_t max_items = 4096;
constexpr size_t max_classes = 256;
constexpr size_t max_visited = 64;
constexpr uint64_t max_contents = 8;

// From the headers of 3.8 to 3.10, and their dict-common.h.
constexpr uint64_t object_body = 16;  // also ob_size, ma_used and a cell's contents
constexpr uint64_t tuple_items = 24;
constexpr uint64_t dict_keys = 32;
constexpr uint64_t dict_split_values = 40;
constexpr uint64_t type_flags = 168;
constexpr uint64_t type_dict = 264;
constexpr uint64_t is_metaclass = 1ULL << 31;  // Py_TPFLAGS_TYPE_SUBCLASS

struct DictKeys {
  uint64_t references, slots, lookup, usable, entries;
};

// PyFunctionObject.
struct FunctionOffsets {
  uint64_t code, closure, qualified_name;
};

FunctionOffsets function_offsets(const Build& build) {
  return build.minor < 10 ? FunctionOffsets{16, 48, 104} : FunctionOffsets{48, 72, 40};
}

}  // namespace

std::optional<std::string> Methods::qualified_name(uint64_t code, uint64_t key, uint64_t globals) {
  for (const uint64_t dict : module(globals).class_dicts) {
    // Names are interned, so equal ones are the same object.
    for (const Item& member : items(dict)) {
      const uint64_t function = member.key == key ? find_function(member.value, code) : 0;
      if (function == 0) continue;
      const uint64_t name = function + function_offsets(objects_.build()).qualified_name;
      return objects_.text(objects_.word(name));
    }
  }
  return std::nullopt;
}

std::vector<Methods::Item> Methods::items(uint64_t dict) const {
  const uint64_t address = objects_.word(dict + dict_keys);
  const auto keys = objects_.memory().read<DictKeys>(address);
  if (!keys || keys->slots > 0xffff) return {};
  const uint64_t indices = keys->slots * (keys->slots <= 0xff ? 1 : 2);
  std::vector<Item> found(std::min(keys->entries, max_items));
  const std::span into(reinterpret_cast<uint8_t*>(found.data()), found.size() * sizeof(Item));
  if (!objects_.memory().read(address + sizeof *keys + indices, into)) return {};
  return found;
}

const Methods::Module& Methods::module(uint64_t globals) {
  const uint64_t size = objects_.word(globals + object_body);
  const Module* known = modules_.find(globals);
  if (known != nullptr && known->size == size) return *known;

  Module found{size};
  std::unordered_map<uint64_t, uint64_t> flags;
  for (const Item& item : items(globals)) {
    if (item.value == 0 || found.class_dicts.size() == max_classes) continue;
    const auto [type, added] =
        flags.try_emplace(objects_.word(item.value + objects_.build().object_type));
    if (added) type->second = objects_.word(type->first + type_flags);
    if ((type->second & is_metaclass) == 0) continue;
    found.class_dicts.push_back(objects_.word(item.value + type_dict));
  }
  return modules_.insert(globals, std::move(found));
}

// The member is the function, or a property, a decorator's closure or the like that holds it.
uint64_t Methods::find_function(uint64_t member, uint64_t code) {
  std::vector<uint64_t> queue = {member};
  for (size_t i = 0; i < queue.size() && i < max_visited; ++i) {
    const uint64_t object = queue[i];
    const std::string type = objects_.type_name(object);
    if (type == "function" &&
        objects_.word(object + function_offsets(objects_.build()).code) == code) {
      return object;
    }
    add_contents(object, type, queue);
  }
  return 0;
}

void Methods::add_contents(uint64_t object, std::string_view type,
                           std::vector<uint64_t>& contents) {
  const auto add = [&](uint64_t address, uint64_t count) {
    for (uint64_t i = 0; i < std::min(count, max_contents); ++i) {
      if (const uint64_t each = objects_.word(address + 8 * i)) contents.push_back(each);
    }
  };
  if (type == "function") {
    add(object + function_offsets(objects_.build()).closure, 1);
  } else if (type == "cell") {
    add(object + object_body, 1);
  } else if (type == "tuple") {
    add(object + tuple_items, objects_.word(object + object_body));
  } else if (type == "dict") {
    add(objects_.word(object + dict_split_values), objects_.word(object + object_body));
    const std::vector<Item> all = items(object);
    for (size_t i = 0; i < all.size() && i < max_contents; ++i) contents.push_back(all[i].value);
  } else if (!type.empty() && type != "str") {
    // The first fields of a descriptor are its functions, and that of an instance is its dict.
    add(object + object_body, 3);
  }
}

}  // namespace wick::runtime::python
