#include "runtime/runtime.hpp"

#include "runtime/hotspot/hotspot.hpp"
#include "runtime/python/python.hpp"
#include "runtime/v8/image.hpp"

namespace wick::runtime {

namespace {

struct Recogniser {
  wick_runtime_kind kind;
  std::optional<std::string> (*read_facts)(const elf::ElfFile&);
  std::shared_ptr<Image> (*make_image)(std::string_view facts);
};

constexpr std::array<Recogniser, 3> recognisers = {{
    {WICK_RUNTIME_PYTHON, python::read_facts, python::make_image},
    {WICK_RUNTIME_V8, v8::read_facts, v8::make_image},
    {WICK_RUNTIME_HOTSPOT, hotspot::read_facts, hotspot::make_image},
}};

}  // namespace

std::optional<Description> describe(const elf::ElfFile& file) {
  for (const Recogniser& each : recognisers) {
    if (auto facts = each.read_facts(file)) return Description{each.kind, std::move(*facts)};
  }
  return std::nullopt;
}

std::shared_ptr<Image> make_image(const Description& description) {
  for (const Recogniser& each : recognisers) {
    if (each.kind == description.kind) return each.make_image(description.facts);
  }
  return nullptr;
}

}  // namespace wick::runtime
