#include "elf/exports.hpp"

#include <elf.h>

#include <algorithm>
#include <array>

#include "base/byte_reader.hpp"

namespace wick::elf {
namespace {

constexpr uint64_t max_dynamic_bytes = 64 << 10;
constexpr uint32_t max_chain_links = 4096;

}  // namespace

std::vector<DynamicEntry> dynamic_entries(const ElfFile& file) {
  const Segment* dynamic = file.segment(PT_DYNAMIC);
  if (dynamic == nullptr) return {};
  const auto bytes = file.read(dynamic->offset, dynamic->file_size, max_dynamic_bytes);
  if (!bytes) return {};
  ByteReader reader(*bytes);
  std::vector<DynamicEntry> entries;
  for (auto entry = reader.read<Elf64_Dyn>(); entry.d_tag != DT_NULL;
       entry = reader.read<Elf64_Dyn>()) {
    entries.push_back({entry.d_tag, entry.d_un.d_val});
  }
  return entries;
}

Exports::Exports(const ElfFile& file) : file_(&file) {
  for (const auto& [tag, value] : dynamic_entries(file)) {
    if (tag == DT_SYMTAB) symbols_ = value;
    if (tag == DT_STRTAB) strings_ = value;
    if (tag == DT_GNU_HASH) gnu_hash_ = value;
    if (tag == DT_HASH) sysv_hash_ = value;
  }
}

template <typename T>
std::optional<T> Exports::read(Address address) const {
  const auto offset = file_->offset_of(address);
  if (!offset) return std::nullopt;
  const auto bytes = file_->read(static_cast<uint64_t>(*offset), sizeof(T), sizeof(T));
  if (!bytes) return std::nullopt;
  return ByteReader(*bytes).read<T>();
}

std::optional<Export> Exports::find(std::string_view name) const {
  if (gnu_hash_ != 0) return find_by_gnu_hash(name);
  return sysv_hash_ != 0 ? find_by_sysv_hash(name) : std::nullopt;
}

std::optional<Export> Exports::if_named(uint32_t index, std::string_view name) const {
  const auto symbol = read<Elf64_Sym>(symbols_ + index * sizeof(Elf64_Sym));
  if (!symbol || symbol->st_shndx == SHN_UNDEF) return std::nullopt;
  const auto offset = file_->offset_of(strings_ + symbol->st_name);
  const size_t size = name.size() + 1;
  const auto text = offset ? file_->read(static_cast<uint64_t>(*offset), size, size) : std::nullopt;
  if (!text || ByteReader(*text).c_string() != name) return std::nullopt;
  return Export{symbol->st_value, symbol->st_size, index};
}

std::optional<Export> Exports::find_by_gnu_hash(std::string_view name) const {
  uint32_t hash = 5381;
  for (const uint8_t byte : name) hash = hash * 33 + byte;
  const auto header = read<std::array<uint32_t, 4>>(gnu_hash_);
  if (!header || (*header)[0] == 0) return std::nullopt;
  const auto [bucket_count, first_symbol, filter_words, filter_shift] = *header;
  const Address buckets = gnu_hash_ + sizeof *header + uint64_t{8} * filter_words;
  const Address hashes = buckets + uint64_t{4} * bucket_count;
  uint32_t index = read<uint32_t>(buckets + uint64_t{4} * (hash % bucket_count)).value_or(0);
  for (uint32_t link = 0; link < max_chain_links && index != 0 && index >= first_symbol; ++link) {
    // The low bit ends the chain.
    const uint32_t other =
        read<uint32_t>(hashes + uint64_t{4} * (index - first_symbol)).value_or(1);
    if ((other | 1) == (hash | 1)) {
      if (const auto found = if_named(index, name)) return found;
    }
    index = (other & 1) != 0 ? 0 : index + 1;
  }
  return std::nullopt;
}

std::optional<Export> Exports::find_by_sysv_hash(std::string_view name) const {
  uint32_t hash = 0;
  for (const uint8_t byte : name) {
    hash = (hash << 4) + byte;
    hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
  }
  const uint32_t bucket_count = read<uint32_t>(sysv_hash_).value_or(0);
  if (bucket_count == 0) return std::nullopt;
  const auto entry = [this](uint64_t at) { return read<uint32_t>(sysv_hash_ + 8 + 4 * at); };
  uint32_t index = entry(hash % bucket_count).value_or(0);
  for (uint32_t link = 0; link < max_chain_links && index != 0; ++link) {
    if (const auto found = if_named(index, name)) return found;
    index = entry(uint64_t{bucket_count} + index).value_or(0);
  }
  return std::nullopt;
}

uint64_t bias_from_base(const ElfFile& file, uint64_t base) {
  const auto code = std::ranges::find_if(file.segments(), [](const Segment& segment) {
    return segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
  });
  return code == file.segments().end() ? base : base + code->offset - code->address;
}

}  // namespace wick::elf
