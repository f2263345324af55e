#include "debuginfo/symbol_table.hpp"

#include <array>
#include <cstring>
#include <map>

#include "debuginfo/demangle.hpp"

namespace wick::debuginfo {
namespace {

constexpr uint64_t max_dynamic_bytes = 64 << 10;
constexpr uint64_t max_hash_chain = 4096;

template <typename T>
std::optional<T> record_at(int fd, uint64_t offset) {
  T value{};
  const std::span bytes(reinterpret_cast<uint8_t*>(&value), sizeof value);
  return read_at(fd, offset, bytes) == sizeof value ? std::optional(value) : std::nullopt;
}

// DT_GNU_HASH states no count: the last symbol is the end of the chain that starts last.
uint64_t count_from_gnu_hash(int fd, uint64_t offset) {
  const auto header = record_at<std::array<uint32_t, 4>>(fd, offset);
  if (!header) return 0;
  const auto [bucket_count, first_hashed, bloom_words, bloom_shift] = *header;
  const uint64_t buckets = offset + sizeof *header + uint64_t{bloom_words} * 8;
  const uint64_t chains = buckets + uint64_t{bucket_count} * 4;
  uint64_t last = 0;
  for_each_record<uint32_t>(fd, buckets, chains - buckets,
                            [&](uint64_t start) { last = std::max(last, start); });
  if (last < first_hashed) return first_hashed;
  for (uint64_t index = last; index < last + max_hash_chain; ++index) {
    const auto hash = record_at<uint32_t>(fd, chains + (index - first_hashed) * 4);
    if (!hash || (*hash & 1) != 0) return index + 1;
  }
  return 0;
}

}  // namespace

std::optional<SymbolTable> SymbolTable::from_section(const elf::ElfFile& file, uint32_t type) {
  const auto sections = file.sections();
  const auto symbols = std::ranges::find(sections, type, &elf::Section::type);
  if (symbols == sections.end() || symbols->link >= sections.size()) return std::nullopt;
  const elf::Section& names = sections[symbols->link];
  if (names.type != SHT_STRTAB) return std::nullopt;
  return SymbolTable(file, {symbols->offset, symbols->size}, {names.offset, names.size});
}

std::optional<SymbolTable> SymbolTable::full(const elf::ElfFile& file) {
  return from_section(file, SHT_SYMTAB);
}

std::optional<SymbolTable> SymbolTable::dynamic(const elf::ElfFile& file) {
  if (auto table = from_section(file, SHT_DYNSYM)) return table;
  const elf::Segment* segment = file.segment(PT_DYNAMIC);
  if (segment == nullptr) return std::nullopt;
  std::map<int64_t, uint64_t> tags;
  for_each_record<Elf64_Dyn>(
      file.fd(), segment->offset, std::min(segment->file_size, max_dynamic_bytes),
      [&](const Elf64_Dyn& tag) { tags.emplace(tag.d_tag, tag.d_un.d_val); });
  const auto locate = [&](int64_t tag) -> std::optional<uint64_t> {
    const auto offset = tags.contains(tag) ? file.offset_of(tags[tag]) : std::nullopt;
    return offset ? std::optional(static_cast<uint64_t>(*offset)) : std::nullopt;
  };
  const auto symbols = locate(DT_SYMTAB);
  const auto names = locate(DT_STRTAB);
  if (!symbols || !names) return std::nullopt;
  uint64_t count = 0;
  if (const auto hash = locate(DT_HASH)) {
    count = record_at<uint32_t>(file.fd(), *hash + 4).value_or(0);
  } else if (const auto gnu_hash = locate(DT_GNU_HASH)) {
    count = count_from_gnu_hash(file.fd(), *gnu_hash);
  }
  return SymbolTable(file, {*symbols, count * sizeof(Elf64_Sym)}, {*names, tags[DT_STRSZ]});
}

std::optional<Elf64_Sym> SymbolTable::at(uint64_t index) const {
  if (index >= size()) return std::nullopt;
  return record_at<Elf64_Sym>(file_->fd(), symbols_.offset + index * sizeof(Elf64_Sym));
}

std::string SymbolTable::name(const Elf64_Sym& symbol) const {
  if (symbol.st_name >= names_.size) return {};
  std::string text;
  // The first read is enough for nearly every name.
  for (const uint64_t limit : {size_t{512}, max_symbol_bytes}) {
    text.resize(std::min(limit, names_.size - symbol.st_name));
    const size_t got = read_at(file_->fd(), names_.offset + symbol.st_name,
                               {reinterpret_cast<uint8_t*>(text.data()), text.size()});
    text.resize(strnlen(text.data(), got));
    if (text.size() < limit) break;
  }
  return text;
}

}  // namespace wick::debuginfo
