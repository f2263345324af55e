#include "runtime/python/modules.hpp"

#include "runtime/context/agent_env.hpp"

// After the environment that it runs in.
#include "runtime/python/dicts.h"

namespace wick::runtime::python {
namespace {

constexpr uint64_t max_dict_entries = 32'768;
constexpr uint64_t max_interpreter_bytes = 16 << 10;
constexpr uint64_t max_code_names = 256;

// In a PyTypeObject, past its head.
constexpr uint64_t type_attributes = 248;
constexpr uint64_t type_qualified_name = 840;  // or a few words later

constexpr std::string_view sdk_module = "opentelemetry.sdk.trace";

bool is_wanted(std::string_view module) {
  return module == "threading" || module == "opentelemetry.context" || module == sdk_module ||
         module == "opentelemetry.trace.propagation" || module == "opentelemetry.sdk.resources";
}

}  // namespace

Modules::Modules(Objects& objects, uint64_t base, uint64_t& offset)
    : objects_(objects), base_(base), offset_(offset) {
  const Build& build = objects.build();
  const auto head = static_cast<uint8_t>(build.object_type + 8);
  layout_ = {.minor = static_cast<uint8_t>(build.minor),
             .head = head,
             .tuple_items = static_cast<uint8_t>(head + (build.minor >= 14 ? 16 : 8)),
             .text_ascii = static_cast<uint8_t>(build.layout.text_ascii),
             .text_wide = static_cast<uint8_t>(build.text_wide),
             .text_kind_bit = static_cast<uint8_t>(build.text_kind_bit)};
}

std::vector<Modules::Item> Modules::items(const wick_python_dict& dict, size_t most) const {
  const wick_python_entries entries = wick_python_entries_of(&layout_, dict.keys);
  std::vector<Item> found;
  for (uint64_t i = 0; i < entries.count && entries.count <= max_dict_entries && i < most; ++i) {
    const uint64_t key = entries.first_key + i * entries.stride;
    found.push_back({wick_peek(key), wick_peek(dict.values != 0 ? dict.values + 8 * i : key + 8),
                     wick_peek(key - 8)});
  }
  return found;
}

uint64_t Modules::find(const wick_python_dict& dict, std::string_view key) {
  for (const Item& item : items(dict)) {
    if (wick_peek(item.key + layout_.head) == key.size() && objects_.text(item.key) == key)
      return item.value;
  }
  return 0;
}

uint64_t Modules::global(std::string_view module, std::string_view name) {
  const auto found = wanted_.find(module);
  return found == wanted_.end()
             ? 0
             : find(wick_python_dict_at(&layout_, wick_peek(found->second + layout_.head)), name);
}

uint64_t Modules::attribute(uint64_t object, std::string_view name) {
  if (object == 0) return 0;
  // The keys that a class's instances share follow its qualified name, which follows its name.
  const uint64_t type = wick_python_type(&layout_, object);
  const uint64_t first = layout_.head + type_qualified_name;
  for (uint64_t at = first + 64; at >= first && layout_.type_keys == 0; at -= 8) {
    if (objects_.text(wick_peek(type + at - 16)) && objects_.text(wick_peek(type + at)))
      layout_.type_keys = static_cast<uint16_t>(at + 8);
  }
  return find(wick_python_attributes(&layout_, object), name);
}

// sys.modules is the first dictionary there that begins with sys.
void Modules::list_modules() {
  const uint64_t interpreter = wick_peek(base_ + objects_.build().layout.interpreters);
  for (uint64_t at = 8; offset_ == 0 && interpreter != 0 && at < max_interpreter_bytes; at += 8) {
    const uint64_t dict = wick_peek(interpreter + at);
    if (dict % 8 != 0 || dict < WICK_PAGE_BYTES || objects_.type_name(dict) != "dict") continue;
    for (const Item& item : items(wick_python_dict_at(&layout_, dict), 2)) {
      if (objects_.text(item.key) == "sys" && objects_.type_name(item.value) == "module")
        offset_ = at;
    }
  }
  const uint64_t modules = offset_ != 0 ? wick_peek(interpreter + offset_) : 0;
  const uint64_t count = wick_peek(modules + layout_.head);
  if (modules == 0 || std::exchange(module_count_, count) == count) return;
  for (const Item& item : items(wick_python_dict_at(&layout_, modules))) {
    // Most are ruled out by their first letters.
    const uint64_t start = wick_peek(item.key + layout_.text_ascii);
    const std::string_view letters(reinterpret_cast<const char*>(&start), sizeof start);
    if (letters != "opentele" && letters != "threadin") continue;
    if (const auto name = objects_.text(item.key); name && is_wanted(*name))
      wanted_[*name] = item.value;
  }
}

// The interned string, from among the names in the function's code.
uint64_t Modules::name_used_by(uint64_t function, std::string_view name) {
  const uint64_t code = wick_peek(function + layout_.head + (layout_.minor < 10 ? 0 : 32));
  const uint64_t names = wick_peek(code + layout_.head + (layout_.minor <= 10 ? 48 : 16));
  for (uint64_t i = 0; i < std::min<uint64_t>(wick_peek(names + layout_.head), max_code_names);
       ++i) {
    const uint64_t each = wick_peek(names + layout_.tuple_items + 8 * i);
    if (objects_.text(each) == name) return each;
  }
  return 0;
}

SpanSearch Modules::find_spans() {
  const Memory::Batch batch(objects_.memory());
  const context::Reading reading(objects_.memory());
  list_modules();
  if (!wanted_.contains(sdk_module)) return {};
  const uint64_t variable =
      attribute(global("opentelemetry.context", "_RUNTIME_CONTEXT"), "_current_context");
  const uint64_t span_class = global(sdk_module, "ReadableSpan");
  const uint64_t init =
      find(wick_python_dict_at(&layout_, wick_peek(span_class + layout_.head + type_attributes)),
           "__init__");
  // Without the GIL, a variable has no cache before its hash.
  const uint64_t hash = wick_peek(variable + layout_.head + (layout_.head > 16 ? 16 : 40));
  const uint32_t thread_id = objects_.build().layout.thread_id;
  const wick_python_spans sdk{.objects = layout_,
                              .variable = variable,
                              .span_key = global("opentelemetry.trace.propagation", "_SPAN_KEY"),
                              .name = name_used_by(init, "_name"),
                              .context = name_used_by(init, "_context"),
                              .parent = name_used_by(init, "_parent"),
                              .end_time = name_used_by(init, "_end_time"),
                              .variable_hash = static_cast<uint32_t>(hash ^ hash >> 32),
                              .thread_context = thread_id + (layout_.minor <= 10   ? 64
                                                             : layout_.minor <= 12 ? 72
                                                                                   : 56)};
  if (objects_.text(wick_peek(variable + layout_.head)) && sdk.span_key != 0 && sdk.name != 0 &&
      sdk.context != 0 && sdk.parent != 0 && sdk.end_time != 0) {
    return {context::make_layout(WICK_CONTEXT_PYTHON, sdk)};
  }
  const auto version =
      objects_.text(global("opentelemetry.sdk.resources", "_OPENTELEMETRY_SDK_VERSION"));
  return {.problem = fmt::format(
              "OpenTelemetry's Python SDK {} does not keep its spans as versions 1.24 to 1.46 do",
              version.value_or("(of an unknown version)")),
          .is_starting = true};
}

std::string Modules::thread_name(uint64_t pthread) {
  const Memory::Batch batch(objects_.memory());
  const context::Reading reading(objects_.memory());
  if (!wanted_.contains("threading")) list_modules();
  // An integer is its own hash.
  for (const Item& item : items(wick_python_dict_at(&layout_, global("threading", "_active")))) {
    if (item.hash == pthread && item.value != 0)
      return objects_.text(attribute(item.value, "_name")).value_or("");
  }
  return {};
}

}  // namespace wick::runtime::python
