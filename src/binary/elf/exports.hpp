// The symbols that a file exports, found as the dynamic linker finds them: through PT_DYNAMIC and
// its hash table. A lookup is a few small reads, and follows at most 4,096 links of a chain.
#pragma once

#include <optional>
#include <string_view>

#include "elf/elf_file.hpp"

namespace wick::elf {

struct DynamicEntry {
  int64_t tag = 0;
  uint64_t value = 0;
};

std::vector<DynamicEntry> dynamic_entries(const ElfFile& file);

struct Export {
  Address address = 0;
  uint64_t size = 0;
  uint32_t index = 0;  // among the dynamic symbols
};

class Exports {
 public:
  // Borrows `file`.
  explicit Exports(const ElfFile& file);

  // Only what the file defines.
  std::optional<Export> find(std::string_view name) const;

 private:
  template <typename T>
  std::optional<T> read(Address address) const;
  std::optional<Export> if_named(uint32_t index, std::string_view name) const;
  std::optional<Export> find_by_gnu_hash(std::string_view name) const;
  std::optional<Export> find_by_sysv_hash(std::string_view name) const;

  const ElfFile* file_;
  Address symbols_ = 0;
  Address strings_ = 0;
  Address gnu_hash_ = 0;
  Address sysv_hash_ = 0;
};

// What to add to an ELF address to get the process's, given where the file's code is mapped less
// its file offset. That need not be the bias itself: lld, for one, shifts segments.
uint64_t bias_from_base(const ElfFile& file, uint64_t base);

}  // namespace wick::elf
