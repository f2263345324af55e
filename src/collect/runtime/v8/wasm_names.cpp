#include "runtime/v8/wasm_names.hpp"

#include <algorithm>

#include "base/byte_reader.hpp"
#include "base/text.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint32_t wasm_magic = 0x6d736100;
constexpr uint64_t wasm_header_bytes = 8;
constexpr uint64_t most_section_bytes = 16 << 20;
constexpr int most_sections = 1024;
constexpr size_t most_wasm_names = 1 << 17;
constexpr uint32_t most_wasm_name_bytes = 512;

enum SectionId : uint8_t { Custom = 0, Exports = 7 };
constexpr uint8_t function_names = 1;
constexpr uint8_t exported_function = 0;

}  // namespace

std::optional<WasmNames> WasmNames::read(const Memory& memory, uint64_t address, uint64_t size) {
  if (size < wasm_header_bytes || memory.read<uint32_t>(address) != wasm_magic) return std::nullopt;
  WasmNames names;
  uint64_t at = wasm_header_bytes;
  for (int count = 0; count < most_sections && at < size; ++count) {
    const std::string head =
        memory.read_bytes(address + at, std::min<uint64_t>(16, size - at), 16).value_or("");
    ByteReader reader(head);
    const auto id = reader.read<uint8_t>();
    const uint64_t length = reader.uleb128();
    if (!reader.ok() || length > size) break;
    const uint64_t start = address + at + reader.position();
    if (id == Exports || (id == Custom && head.substr(reader.position()).starts_with("\4name"))) {
      names.add(memory.read_bytes(start, length, most_section_bytes).value_or(""), start,
                id == Exports);
    }
    at += reader.position() + length;
  }
  // The section of names comes last.
  std::ranges::sort(names.texts_, [](const Text& one, const Text& other) {
    return std::pair(one.function, other.address) < std::pair(other.function, one.address);
  });
  return names;
}

void WasmNames::add(std::string_view section, uint64_t address, bool is_exports) {
  ByteReader reader(section);
  if (!is_exports) {
    reader.skip(reader.uleb128());
    while (reader.ok() && reader.read<uint8_t>() != function_names) reader.skip(reader.uleb128());
    reader.uleb128();
  }
  for (uint64_t left = std::min<uint64_t>(reader.uleb128(), most_wasm_names); left > 0; --left) {
    uint64_t function = is_exports ? 0 : reader.uleb128();
    const uint64_t size = reader.uleb128();
    const uint64_t text = address + reader.position();
    reader.skip(size);
    const bool is_function = !is_exports || reader.read<uint8_t>() == exported_function;
    if (is_exports) function = reader.uleb128();
    if (!reader.ok() || texts_.size() == most_wasm_names) return;
    if (is_function)
      texts_.push_back({static_cast<uint32_t>(function), static_cast<uint32_t>(size), text});
  }
}

std::string WasmNames::of(const Memory& memory, uint32_t function) const {
  const auto found = std::ranges::lower_bound(texts_, function, {}, &Text::function);
  if (found != texts_.end() && found->function == function && found->size != 0) {
    const uint32_t size = std::min(found->size, most_wasm_name_bytes);
    if (const auto text = memory.read_bytes(found->address, size, size)) return repair_utf8(*text);
  }
  return fmt::format("wasm-function[{}]", function);
}

}  // namespace wick::runtime::v8
