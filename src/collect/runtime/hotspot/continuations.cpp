#include "runtime/hotspot/continuations.hpp"

#include <bit>

#include "runtime/hotspot/compressed.hpp"
#include "runtime/hotspot/methods.hpp"

namespace wick::runtime::hotspot {
namespace {

// The JVM loads these first, in the order of one array.
constexpr uint64_t max_well_known_classes = 160;
constexpr size_t max_field_stream_bytes = 4096;

// fieldInfo.hpp: each of these flags adds a number to a field's record.
constexpr uint32_t optional_parts = 0b10101;

using FieldOffsets = std::map<std::string, uint8_t>;

FieldOffsets fields_of(Lookup& at, const Memory& memory, const Vm& vm, uint64_t klass) {
  const uint64_t array = at.read(klass, "InstanceKlass::_fieldinfo_stream");
  const uint64_t entries = at.read(klass, "InstanceKlass::_constants") + vm.fields.pool_bytes;
  const std::string bytes =
      memory.read_bytes(array + 4, memory.read<uint32_t>(array).value_or(0), max_field_stream_bytes)
          .value_or("");
  ByteReader stream(bytes);
  const auto next = [&] { return read_number(stream, true); };
  const uint32_t declared = next();
  next();  // how many the JVM has added
  FieldOffsets offsets;
  for (uint32_t i = 0; i < declared && stream.ok(); ++i) {
    const uint64_t name = memory.read<uint64_t>(entries + next() * sizeof(uint64_t)).value_or(0);
    next();  // signature
    offsets[symbol_text(memory, vm, name)] = static_cast<uint8_t>(next());
    next();  // access
    for (int left = std::popcount(next() & optional_parts); left > 0; --left) next();
  }
  return offsets;
}

}  // namespace

std::optional<wick_hotspot_chunks> find_chunks(Lookup at, const Memory& memory, const Vm& vm) {
  const uint64_t classes =
      at.address_of("vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]");
  if (classes == 0) return wick_hotspot_chunks{};
  uint64_t continuation = 0;
  uint64_t chunk = 0;
  for (uint64_t i = 0; i < max_well_known_classes && chunk == 0; ++i) {
    const uint64_t klass = memory.read<uint64_t>(classes + i * sizeof(uint64_t)).value_or(0);
    if (klass == 0) return std::nullopt;
    const std::string name = symbol_text(memory, vm, at.read(klass, "Klass::_name"));
    if (name == "jdk/internal/vm/Continuation") continuation = klass;
    if (name == "jdk/internal/vm/StackChunk") chunk = klass;
  }
  FieldOffsets outer = fields_of(at, memory, vm, continuation);
  FieldOffsets inner = fields_of(at, memory, vm, chunk);
  const bool has_bottom = inner.contains("bottom");
  wick_hotspot_chunks found{
      .oop_base = at.read_static("CompressedOops::_base", "CompressedOops::_narrow_oop._base"),
      .oop_shift =
          at.read_static<uint8_t>("CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"),
      .tail = outer["tail"],
      .parent = inner["parent"],
      .sp = inner["sp"],
      .bottom = inner[has_bottom ? "bottom" : "argsize"],
      .size = has_bottom ? uint8_t{0} : inner["size"],
      .stack = static_cast<uint8_t>(at.read<uint8_t>(chunk, "Klass::_layout_helper") & ~7)};
  // These two are declared one after the other.
  const int oop_bytes = outer["child"] - outer["parent"];
  const bool is_whole = found.tail != 0 && found.parent != 0 && found.sp != 0 && found.bottom != 0;
  if (is_whole && at.missing().empty() && (oop_bytes == 4 || oop_bytes == 8))
    found.oop_bytes = static_cast<uint8_t>(oop_bytes);
  return found;
}

}  // namespace wick::runtime::hotspot
