// The code symbols of a file's tables, sorted into the scratch file. Their names stay in the
// tables. Limits: 4 million symbols, which take 24 bytes each while they are sorted; 32 aliases.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "debuginfo/sorted_table.hpp"
#include "debuginfo/symbol_table.hpp"

namespace wick::debuginfo {

// Where the unwind tables say that the function around an address starts.
using FunctionStart = std::function<std::optional<elf::Address>(elf::Address)>;

struct IndexedSymbol {
  elf::Address key;
  uint32_t size;
  uint32_t name;
  // How many symbols start no later than the last earlier one that covers this one's start.
  uint32_t enclosing;
  uint16_t section;
  uint8_t info;
  uint8_t table;
};

struct FoundSymbol {
  std::string name;  // the linker's; empty where none is certain
  // A name holds for all of [begin, end). The lack of one holds for the part of that which is in
  // the same function. The range may be empty.
  elf::Address begin = 0;
  elf::Address end = 0;
  std::vector<std::string> twins;  // other functions that have been given the same code
};

class SymbolIndex {
 public:
  SymbolIndex(std::span<const SymbolTable> tables, Scratch& scratch);

  // One for each of `addresses`, which are sorted. `tables` are those it was made from.
  std::vector<FoundSymbol> find(std::span<const SymbolTable> tables,
                                std::span<const elf::Address> addresses,
                                const FunctionStart& function_start) const;

 private:
  SortedTable<IndexedSymbol> symbols_;
  bool nothing_stripped_ = false;
};

}  // namespace wick::debuginfo
