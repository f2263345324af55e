// The tables in which HotSpot describes its own structures, read from a live JVM. At most 8,192
// entries a table and 256 bytes a name.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "elf/elf_file.hpp"
#include "runtime/memory.hpp"

namespace wick::runtime::hotspot {

// The exported variables that say where the tables are and what their entries look like.
using TableSymbols = std::array<elf::Address, 11>;

// Nothing for a file that is not HotSpot.
std::optional<TableSymbols> find_table_symbols(const elf::ElfFile& file);

class VmStructs {
 public:
  // A JVM that is still being loaded gives tables with entries missing.
  static VmStructs read(const Memory& memory, const TableSymbols& symbols, uint64_t bias);

  // "Type::_field" gives an offset, or a static field's address. "Type" gives a size.
  std::optional<uint64_t> find(std::string_view name) const;

  // The names that start so, each without that start.
  std::vector<std::pair<std::string, uint64_t>> starting_with(std::string_view prefix) const;

 private:
  std::map<std::string, uint64_t, std::less<>> values_;
};

// Up to a NUL, or nothing if there is none within 256 bytes.
std::optional<std::string> read_c_string(const Memory& memory, uint64_t address);

}  // namespace wick::runtime::hotspot
