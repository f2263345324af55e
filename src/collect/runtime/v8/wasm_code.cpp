#include "runtime/v8/wasm_code.hpp"

#include <algorithm>

namespace wick::runtime::v8 {
namespace {

constexpr size_t most_modules = 8;
constexpr size_t most_known_functions = 1024;
constexpr size_t module_words = 64;
constexpr size_t instance_words = 40;
constexpr size_t most_searched_objects = 256;
constexpr size_t most_new_functions = 1 << 14;
constexpr int most_tree_depth = 48;
constexpr uint32_t first_script_object_type = 1024;
constexpr uint32_t no_function = UINT32_MAX;

// A node of libstdc++'s std::map<Address, unique_ptr<WasmCode>>.
struct TreeNode {
  uint64_t colour, parent, left, right, start, code;
};

bool is_pointer(uint64_t word) {
  return word % 8 == 0 && word >> 20 != 0 && word <= WICK_V8_ADDRESS_MASK;
}

}  // namespace

std::vector<uint64_t> WasmCode::words_at(uint64_t address, size_t count) const {
  std::vector<uint64_t> words(count);
  const std::span into(reinterpret_cast<uint8_t*>(words.data()), count * sizeof(uint64_t));
  if (!is_pointer(address) || !memory_.read(address, into)) words.clear();
  return words;
}

std::optional<WasmCode::Header> WasmCode::header_of(uint64_t object, uint64_t module) const {
  const auto header = is_pointer(object) ? memory_.read<Header>(object) : std::nullopt;
  return header && header->module == module && is_pointer(header->start) ? header : std::nullopt;
}

// It points to its source, and to a jump table, whose index is that of no function.
std::optional<WasmCode::Module> WasmCode::as_module(uint64_t address) const {
  const std::vector<uint64_t> fields = words_at(address, module_words);
  Module module{address};
  for (const uint64_t field : fields) {
    const auto table = header_of(field, address);
    if (!table) continue;
    // The size follows a pointer, which some releases put after one more word.
    const size_t size = is_pointer(uint64_t{table->rest[3]} << 32 | table->rest[2]) ? 4 : 2;
    const auto after = std::span(table->rest).subspan(size);
    const auto index = std::ranges::find(after, no_function);
    if (index != after.end()) module.layout = {size, size + (index - after.begin())};
  }
  if (module.layout.index == 0) return std::nullopt;
  for (const uint64_t field : fields) {
    const std::vector<uint64_t> source = words_at(field, 2);
    auto names = source.empty() ? std::nullopt : WasmNames::read(memory_, source[0], source[1]);
    if (!names) continue;
    module.bytes = source[0];
    module.names = std::move(*names);
    return module;
  }
  return std::nullopt;
}

// Within a few steps of an instance is a Foreign, which leads through a record of V8's to a
// shared_ptr of the module.
std::optional<WasmCode::Module> WasmCode::module_of(Value instance) const {
  std::vector<Value> objects = {instance};
  for (size_t i = 0; i < objects.size() && i < most_searched_objects; ++i) {
    const auto type = heap_.type_of(objects[i]);
    if (!type) continue;
    if (i == 0 || type >= first_script_object_type) {
      for (const Value field : words_at(objects[i] - 1, instance_words)) {
        if (wick_v8_is_object(field) && std::ranges::count(objects, field) == 0)
          objects.push_back(field);
      }
      continue;
    }
    for (const uint64_t shared : words_at(heap_.field(objects[i], sizeof(Value)), 6)) {
      const std::vector<uint64_t> pointer = words_at(shared, 1);
      if (auto module = pointer.empty() ? std::nullopt : as_module(pointer[0])) return module;
    }
  }
  return std::nullopt;
}

// A module has its code in a tree by address, and in a vector until V8 itself next looks some up.
uint64_t WasmCode::find_code(const Module& owner, uint64_t address) const {
  const uint64_t module = owner.address;
  const auto holds = [&](uint64_t object) {
    const auto header = header_of(object, module);
    return header && address - header->start < header->rest[owner.layout.size];
  };
  const std::vector<uint64_t> fields = words_at(module, module_words);
  for (size_t i = 0; i + 1 < fields.size(); ++i) {
    auto node = is_pointer(fields[i]) ? memory_.read<TreeNode>(fields[i]) : std::nullopt;
    if (!node) continue;
    if (node->parent == module + (i - 1) * sizeof(uint64_t)) {
      for (int depth = 0; node && depth < most_tree_depth; ++depth) {
        if (holds(node->code)) return node->code;
        node = memory_.read<TreeNode>(address < node->start ? node->left : node->right);
      }
    } else if (const uint64_t count = (fields[i + 1] - fields[i]) / sizeof(uint64_t);
               count <= most_new_functions && header_of(node->colour, module)) {
      const std::vector<uint64_t> list = words_at(fields[i], count);
      const auto found = std::find_if(list.rbegin(), list.rend(), holds);
      if (found != list.rend()) return *found;
    }
  }
  return 0;
}

const WasmCode::Known* WasmCode::search_in(const Module& module, uint64_t address) {
  const uint64_t object = find_code(module, address);
  const auto header = header_of(object, module.address);
  if (!header) return nullptr;
  if (known_.size() >= most_known_functions) known_.clear();
  const uint64_t end = header->start + header->rest[module.layout.size];
  known_.erase(known_.upper_bound(header->start), known_.upper_bound(end));
  Known& known = known_[end] = {object, *header, module.layout};
  if (const uint32_t index = header->rest[module.layout.index]; index != no_function)
    known.name = fmt::format("{} ({})", module.names.of(memory_, index), wasm_file);
  return &known;
}

const WasmCode::Known* WasmCode::search(uint64_t address, Value instance) {
  // Another module may have taken the place of one that was freed.
  std::erase_if(modules_, [&](const Module& module) {
    return std::ranges::none_of(words_at(module.address, module_words), [&](uint64_t field) {
      return is_pointer(field) && memory_.read<uint64_t>(field) == module.bytes;
    });
  });
  for (const Module& module : modules_) {
    if (const Known* found = search_in(module, address)) return found;
  }
  auto module = module_of(instance);
  if (!module || std::ranges::count(modules_, module->address, &Module::address) != 0)
    return nullptr;
  if (modules_.size() == most_modules) modules_.pop_back();
  return search_in(modules_.emplace_front(std::move(*module)), address);
}

const WasmCode::Known* WasmCode::known_at(uint64_t address) const {
  const auto found = known_.upper_bound(address);
  return found != known_.end() && address >= found->second.header.start ? &found->second : nullptr;
}

bool WasmCode::is_current(const Known& known) const {
  const auto now = header_of(known.object, known.header.module);
  return now && now->start == known.header.start &&
         now->rest[known.layout.index] == known.header.rest[known.layout.index];
}

std::string_view WasmCode::name_at(uint64_t address, Value instance) {
  const Known* known = known_at(address);
  if (known != nullptr && is_current(*known)) return known->name;
  const SteadyTime began = steady_now();
  if (began < searching_.ready_at()) return {};
  // If nothing has taken its place, the code was freed after the sample.
  known = search(address, instance);
  if (known == nullptr) known = known_at(address);
  searching_.charge(began, steady_now() - began);
  return known != nullptr ? std::string_view(known->name) : "";
}

}  // namespace wick::runtime::v8
