// One ELF symbol table, left on disk. Limit: 16 million entries.
#pragma once

#include <elf.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "elf/elf_file.hpp"

namespace wick::debuginfo {

// Calls `visit` for each T in a range of a file, reading a block at a time.
template <typename T, typename Visit>
void for_each_record(int fd, uint64_t offset, uint64_t size, Visit visit) {
  constexpr uint64_t max_records = 16 << 20;
  uint64_t left = std::min(size / sizeof(T), max_records);
  std::vector<T> block(std::min<uint64_t>(left, 2048));
  while (left > 0) {
    const std::span<T> records(block.data(), std::min<uint64_t>(left, block.size()));
    const std::span bytes(reinterpret_cast<uint8_t*>(records.data()), records.size_bytes());
    if (read_at(fd, offset, bytes) != bytes.size()) return;
    for (const T& record : records) visit(record);
    offset += bytes.size();
    left -= records.size();
  }
}

// Borrows the file, which must outlive it.
class SymbolTable {
 public:
  // .symtab
  static std::optional<SymbolTable> full(const elf::ElfFile& file);
  // .dynsym, which is found through PT_DYNAMIC if the section headers are gone.
  static std::optional<SymbolTable> dynamic(const elf::ElfFile& file);

  const elf::ElfFile& file() const { return *file_; }
  uint64_t size() const { return symbols_.size / sizeof(Elf64_Sym); }

  template <typename Visit>
  void for_each(Visit visit) const {
    for_each_record<Elf64_Sym>(file_->fd(), symbols_.offset, symbols_.size, visit);
  }

  std::optional<Elf64_Sym> at(uint64_t index) const;
  std::string name(const Elf64_Sym& symbol) const;

 private:
  struct Extent {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  SymbolTable(const elf::ElfFile& file, Extent symbols, Extent names)
      : file_(&file), symbols_(symbols), names_(names) {}

  static std::optional<SymbolTable> from_section(const elf::ElfFile& file, uint32_t type);

  const elf::ElfFile* file_;
  Extent symbols_;
  Extent names_;
};

}  // namespace wick::debuginfo
