#include "runtime/dotnet/code_map.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/hash.hpp"

namespace wick::runtime::dotnet {
namespace {

constexpr uint64_t max_method_bytes = 1 << 20;
constexpr uint64_t max_funclets = 256;
constexpr int max_probes = 32;
constexpr size_t max_dynamic_name_bytes = 256;

// The low bit of a link in the map says that its code can be unloaded.
constexpr uint64_t link_mask = ~uint64_t{1};

struct RangeSection {
  uint64_t begin, end;
  uint32_t flags, unused;
  uint64_t manager, precompiled_module, heap;
};
constexpr uint32_t is_collectible = 1;

struct RuntimeFunction {
  uint32_t begin, end, unwind;
};

// A heap's map has four bits for each 32 bytes, which say where a method starts in those. From
// .NET 10, a word within a long method may give the distance to its start instead.
constexpr uint64_t bytes_per_nibble = 32;
constexpr uint64_t bytes_per_map_word = 8 * bytes_per_nibble;

std::optional<uint64_t> start_in(uint32_t word, uint64_t index, uint64_t offset) {
  if ((word & 0xf) > 8) return (word & ~0xfU) + ((word & 0xf) - 9) * 4;
  for (uint64_t nibble = 8; nibble-- > 0;) {
    const uint64_t value = word >> (28 - 4 * nibble) & 0xf;
    const uint64_t start = index * bytes_per_map_word + nibble * bytes_per_nibble + (value - 1) * 4;
    if (value != 0 && start <= offset) return start;
  }
  return std::nullopt;
}

}  // namespace

uint64_t CodeMap::section_of(uint64_t address) const {
  uint64_t node = memory_.word(base_ + offsets_.code_map);
  for (int shift = 49; shift >= 17 && node != 0; shift -= 8) {
    node = memory_.word(node + 8 * (address >> shift & 0xff)) & link_mask;
  }
  for (int i = 0; node != 0 && i < max_probes; ++i) {
    const auto [next, begin, end, section] =
        memory_.read<std::array<uint64_t, 4>>(node).value_or(std::array<uint64_t, 4>{});
    if (address >= begin && address < end) return section;
    node = next & link_mask;
  }
  return 0;
}

std::optional<CodeBlock> CodeMap::find(uint64_t address) const {
  const auto section = memory_.read<RangeSection>(section_of(address));
  if (!section) return std::nullopt;
  CodeBlock block;
  if (section->heap != 0) {
    block = find_compiled(section->heap, address);
  } else if (section->precompiled_module != 0) {
    block = find_precompiled(section->begin, section->precompiled_module, address);
  }
  block.is_dynamic =
      is_dynamic(block.method) && !identify(block.method).dynamic_name.starts_with("IL_STUB_");
  block.may_be_freed = (section->flags & is_collectible) != 0 || block.is_dynamic;
  return block;
}

// Its headers have the size of each part, and a time or, in a repeatable build, a hash.
std::optional<LastingImage> CodeMap::lasting_image_at(uint64_t address) const {
  const auto section = memory_.read<RangeSection>(section_of(address));
  if (!section || section->heap != 0 || section->precompiled_module == 0 ||
      (section->flags & is_collectible) != 0) {
    return std::nullopt;
  }
  const auto headers = memory_.read<std::array<uint64_t, 64>>(section->begin);
  if (!headers) return std::nullopt;
  return LastingImage{section->begin, section->end, BytesHash()(*headers)};
}

CodeBlock CodeMap::find_compiled(uint64_t heap, uint64_t address) const {
  const auto [first, map] = memory_.read<std::array<uint64_t, 2>>(heap + offsets_.heap_start)
                                .value_or(std::array<uint64_t, 2>{});
  const uint64_t offset = address - first;
  std::array<uint32_t, 64> words{};
  uint64_t end = offset / bytes_per_map_word + 1;
  for (uint64_t searched = 0; end > 0 && searched < max_method_bytes;
       searched += words.size() * bytes_per_map_word) {
    const uint64_t count = std::min<uint64_t>(end, words.size());
    end -= count;
    if (!memory_.read(map + 4 * end, {reinterpret_cast<uint8_t*>(words.data()), 4 * count})) break;
    for (uint64_t i = count; i-- > 0;) {
      const auto start = start_in(words.at(i), end + i, offset);
      if (!start) continue;
      // A stub has a small number in place of a header.
      const uint64_t header = memory_.word(first + *start - 8);
      return {first + *start, memory_.word(header + offsets_.header_method), memory_.word(header)};
    }
  }
  return {};
}

// The runtime's own hash table: buckets of four keys and four halved values, after one that has
// their count. The top bit of a bucket's first value says that it has overflowed.
uint64_t CodeMap::method_at(uint64_t buckets, uint64_t entry) const {
  const auto count = static_cast<uint32_t>(memory_.word(buckets));
  if (count < 2) return 0;
  auto seed = static_cast<uint32_t>(entry >> 2);
  const uint32_t step = 1 + (static_cast<uint32_t>(entry >> 5) + 1) % (count - 1);
  for (int i = 0; i < max_probes; ++i, seed += step) {
    const auto bucket =
        memory_.read<std::array<uint64_t, 8>>(buckets + uint64_t{64} * (1 + seed % count));
    if (!bucket) break;
    for (size_t slot = 0; slot < 4; ++slot) {
      if (bucket->at(slot) == entry) return bucket->at(slot + 4) << 1;
    }
    if ((*bucket)[4] >> 63 == 0) break;
  }
  return 0;
}

CodeBlock CodeMap::find_precompiled(uint64_t image, uint64_t module, uint64_t address) const {
  const uint64_t info = memory_.word(module + offsets_.module_precompiled);
  const uint64_t list = memory_.word(info + offsets_.precompiled_functions);
  const uint32_t count =
      memory_.read<uint32_t>(info + offsets_.precompiled_functions + 8).value_or(0);
  const auto function = [&](uint64_t index) {
    return memory_.read<RuntimeFunction>(list + index * sizeof(RuntimeFunction))
        .value_or(RuntimeFunction());
  };
  const auto indexes = std::views::iota(0U, count);
  const uint64_t after =
      std::ranges::partition_point(
          indexes, [&](uint32_t i) { return image + function(i).begin <= address; }) -
      indexes.begin();
  if (after == 0 || address >= image + function(after - 1).end) return {};
  // A method's funclets follow it, and have no entry of their own.
  const uint64_t composite = memory_.word(info + offsets_.precompiled_composite);
  const uint64_t buckets = memory_.word(composite + offsets_.precompiled_methods);
  for (uint64_t i = after; i-- > after - std::min(after, max_funclets);) {
    const uint64_t method = method_at(buckets, image + function(i).begin);
    if (method != 0) return {image + function(after - 1).begin, method};
    if (i == 0 || function(i).begin - function(i - 1).end >= 16) break;
  }
  return {};
}

// In .NET 8 a generic type has the module that instantiated it, and its own in an optional slot.
uint64_t CodeMap::module_of(uint64_t type) const {
  if (offsets_.release > 8) return memory_.word(type + offsets_.type_module);
  if (const uint64_t canonical = memory_.word(type + 40); canonical % 4 != 0)
    type = canonical & ~uint64_t{3};
  const uint64_t fields = memory_.word(type + 8);
  if ((fields & 0x10) == 0) return memory_.word(type + offsets_.type_module);
  const uint64_t earlier = std::popcount(fields & 0xf);
  const uint64_t virtual_groups = ((fields >> 32 & 0xffff) + 7) / 8;
  return memory_.word(type + 48 + 8 * (earlier + (earlier < 2 ? 0 : virtual_groups)));
}

bool CodeMap::is_dynamic(uint64_t method) const {
  return method != 0 && (memory_.word(method) >> 48 & 7) == 7;
}

MethodIdentity CodeMap::identify(uint64_t method) const {
  if (is_dynamic(method)) {
    return {0, 0,
            memory_.c_string(memory_.word(method + offsets_.dynamic_name), max_dynamic_name_bytes)};
  }
  // The chunk that it lies in has its type, and the high bits of its row.
  const uint64_t fields = memory_.word(method);
  const uint64_t chunk = method - 8 * (fields >> 16 & 0xff) - 24;
  const auto row =
      static_cast<uint32_t>((memory_.word(chunk + 16) >> 16 & 0xfff) << 12 | (fields & 0xfff));
  const uint64_t module = module_of(memory_.word(chunk));
  if (offsets_.module_image != 0) return {memory_.word(module + offsets_.module_image), row};
  // Through its PEAssembly, that one's PEImage and the layout in which that was loaded.
  uint64_t image = module;
  for (const uint64_t offset : {272, 8, 120, 8}) image = memory_.word(image + offset);
  return {image, row};
}

}  // namespace wick::runtime::dotnet
