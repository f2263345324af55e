#include "runtime/hotspot/classes.hpp"

#include <bit>

#include "runtime/hotspot/compressed.hpp"
#include "runtime/hotspot/methods.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr size_t max_field_bytes = 4096;
constexpr size_t max_subclasses = 200'000;
constexpr int max_superclasses = 64;

// fieldInfo.hpp: each of these flags adds a number to a field's record.
constexpr uint32_t optional_parts = 0b10101;
// markWord.hpp
constexpr uint8_t compact_class_shift = 42;

// JDK 12 moved them out of Universe, and a later one out of a struct.
std::string name_now(Lookup& at, std::string_view owner, std::string_view group,
                     std::string_view field) {
  for (std::string name :
       {fmt::format("{}::{}", owner, field), fmt::format("{}::{}.{}", owner, group, field)}) {
    if (at.has(name)) return name;
  }
  return fmt::format("Universe::{}.{}", group, field);
}

}  // namespace

ObjectFields find_object_fields(Lookup at, int jdk, Compression compression) {
  const auto oops = [&](const char* field) {
    return name_now(at, "CompressedOops", "_narrow_oop", field);
  };
  const auto classes = [&](const char* field) {
    return name_now(at, "CompressedKlassPointers", "_narrow_klass", field);
  };
  const uint8_t length = compression.headers ? 8 : compression.classes ? 12 : 16;
  const auto aligned = [&](int size) {
    return static_cast<uint8_t>((length + 4 + size - 1) / size * size);
  };
  const uint8_t oop_bytes = compression.oops ? 4 : 8;
  const bool has_stream = at.has("InstanceKlass::_fieldinfo_stream");
  ObjectFields found{
      .layout = {.oop_base = at.read_static(oops("_base")),
                 .oop_shift = at.read_static<uint8_t>(oops("_shift")),
                 .oop_bytes = oop_bytes,
                 .class_word = static_cast<uint8_t>(compression.headers ? 0 : 8),
                 .class_shift = compression.headers ? compact_class_shift : uint8_t{0},
                 .class_bytes = static_cast<uint8_t>(compression.classes ? 4 : 8),
                 .array_length = length,
                 .array_bytes = aligned(jdk < 23 ? 8 : 1),
                 .array_objects = aligned(jdk < 23 ? 8 : oop_bytes),
                 .has_handles = jdk >= 16},
      .class_base = compression.classes ? at.read_static(classes("_base")) : 0,
      .class_bits = compression.classes ? at.read_static<uint8_t>(classes("_shift")) : uint8_t{0},
      .super = at("Klass::_super"),
      .subclass = at("Klass::_subklass"),
      .sibling = at("Klass::_next_sibling"),
      .mirror = at("Klass::_java_mirror"),
      .constants = at("InstanceKlass::_constants"),
      .fields = at("InstanceKlass::_fieldinfo_stream", "InstanceKlass::_fields"),
      .field_count = has_stream ? uint16_t{0} : at("InstanceKlass::_java_fields_count"),
      .mirror_is_handle = jdk >= 10};
  // A JavaThread is larger than Lookup allows for.
  const auto in_thread = [&](const char* field) {
    return static_cast<uint16_t>(at.address_of(fmt::format("JavaThread::{}", field)) |
                                 at.address_of(fmt::format("Thread::{}", field)));
  };
  found.layout.thread_object = in_thread("_threadObj");
  found.layout.virtual_thread = in_thread("_vthread");
  found.layout.os_thread = in_thread("_osthread");
  found.layout.pthread_id = at("OSThread::_pthread_id");
  found.is_known =
      at.missing().empty() && found.layout.thread_object != 0 && found.layout.os_thread != 0;
  return found;
}

std::string Classes::name_of(uint64_t klass) const {
  return symbol_text(memory_, vm_, memory_.word(klass + vm_.layout.class_name));
}

std::map<std::string, Classes::Field> Classes::fields_of(uint64_t klass) const {
  const ObjectFields& at = vm_.objects;
  const uint64_t array = memory_.word(klass + at.fields);
  const uint64_t pool = memory_.word(klass + at.constants) + vm_.fields.pool_bytes;
  const uint64_t size =
      memory_.read<uint32_t>(array).value_or(0) * uint64_t{at.field_count != 0 ? 2U : 1U};
  const std::string bytes = memory_.read_bytes(array + 4, size, max_field_bytes).value_or("");
  ByteReader stream(bytes);
  std::map<std::string, Field> fields;
  const auto add = [&](uint64_t name, uint64_t signature, uint32_t offset) {
    fields[symbol_text(memory_, vm_, memory_.word(pool + 8 * name))] = {
        static_cast<uint16_t>(offset), memory_.word(pool + 8 * signature)};
  };
  if (at.field_count != 0) {
    for (int left = memory_.read<uint16_t>(klass + at.field_count).value_or(0);
         left > 0 && stream.ok(); --left) {
      const auto field = stream.read<std::array<uint16_t, 6>>();
      add(field[1], field[2], (uint32_t{field[5]} << 16 | field[4]) >> 2);
    }
    return fields;
  }
  const auto next = [&] { return read_number(stream, true); };
  const uint32_t declared = next();
  next();  // how many the JVM has added
  for (uint32_t i = 0; i < declared && stream.ok(); ++i) {
    const uint32_t name = next();
    const uint32_t signature = next();
    add(name, signature, next());
    next();  // access
    for (int left = std::popcount(next() & optional_parts); left > 0; --left) next();
  }
  return fields;
}

uint64_t Classes::ancestor(uint64_t klass, std::string_view name) const {
  for (int i = 0; klass != 0 && i < max_superclasses; ++i) {
    if (name_of(klass) == name) return klass;
    klass = memory_.word(klass + vm_.objects.super);
  }
  return 0;
}

std::vector<uint64_t> Classes::subclasses(uint64_t klass, uint64_t known) const {
  std::vector<uint64_t> found;
  for (uint64_t each = klass != 0 ? memory_.word(klass + vm_.objects.subclass) : 0;
       each != 0 && each != known && found.size() < max_subclasses;
       each = memory_.word(each + vm_.objects.sibling)) {
    found.push_back(each);
  }
  return found;
}

uint64_t Classes::in_header(uint64_t klass) const {
  return (klass - vm_.objects.class_base) >> (vm_.objects.class_bits & 31);
}

uint64_t Classes::from_header(uint64_t word) const {
  return word == 0 ? 0 : vm_.objects.class_base + (word << (vm_.objects.class_bits & 31));
}

uint64_t Classes::mirror_of(uint64_t klass) const {
  const uint64_t held = memory_.word(klass + vm_.objects.mirror);
  return vm_.objects.mirror_is_handle ? wick_hotspot_uncoloured(memory_.word(held)) : held;
}

}  // namespace wick::runtime::hotspot
