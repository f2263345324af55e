#include "runtime/hotspot/continuations.hpp"

#include "runtime/hotspot/classes.hpp"
#include "runtime/hotspot/methods.hpp"

namespace wick::runtime::hotspot {
namespace {

// The JVM loads these first, in the order of one array.
constexpr uint64_t max_well_known_classes = 160;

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
  const auto offsets_in = [&](uint64_t klass) {
    std::map<std::string, uint8_t> offsets;
    for (const auto& [name, field] : Classes(memory, vm).fields_of(klass))
      offsets[name] = static_cast<uint8_t>(field.offset);
    return offsets;
  };
  auto outer = offsets_in(continuation);
  auto inner = offsets_in(chunk);
  const bool has_bottom = inner.contains("bottom");
  wick_hotspot_chunks found{
      .oop_base = vm.objects.layout.oop_base,
      .oop_shift = vm.objects.layout.oop_shift,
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
