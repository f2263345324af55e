// The function table (pclntab) of Go 1.16 and later, read in place. One thread. It keeps about
// 250 bytes. frames_at reads at most 8 MiB; other calls spend from the reader they are given.
// Limits: 64 frames per address, 4 KiB per name.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "elf/go_module.hpp"
#include "elf/paged_reader.hpp"

namespace wick::elf {

struct GoFunction {
  // abi.FuncFlag. Go 1.16 sets none, and `assembly` came with 1.18.
  enum Flag : uint8_t { top_frame = 1, writes_sp = 2, assembly = 4 };

  Address entry = 0;
  Address end = 0;  // the next function's entry, so padding is included
  uint32_t name = 0;
  // Tables for for_each_value. C code that Go's linker placed has none.
  uint32_t sp_deltas = 0;
  uint32_t files = 0;
  uint32_t lines = 0;
  uint32_t inline_indexes = 0;
  uint32_t unit = 0;
  uint32_t start_line = 0;  // from Go 1.20, as in the two below
  std::optional<uint64_t> inline_tree;
  uint8_t id = 0;  // abi.FuncID, whose numbers change between releases; 0 is an ordinary function
  uint8_t flags = 0;
};

struct GoFrame {
  std::string name;
  std::string file;  // empty if unknown
  uint32_t line = 0;
  uint32_t start_line = 0;
};

struct GoInlinedFrame {
  std::string name;
  Address call = 0;  // an instruction that has the position of the call, in the caller
  uint32_t start_line = 0;
};

class GoTable {
 public:
  // Borrows `file`. Empty if it holds no Go code.
  static std::optional<GoTable> open(const ElfFile& file);

  // Innermost first, with inlined functions as frames of their own. Empty outside Go's functions.
  std::vector<GoFrame> frames_at(Address address);

  GoFormat format() const { return module_.format; }
  Address text() const { return module_.text; }

  std::optional<GoFunction> function_at(PagedReader& reader, Address address) const;

  // Visits the readable functions that overlap [begin, end), in order.
  void for_each_function(PagedReader& reader, Address begin, Address end,
                         const std::function<void(const GoFunction&)>& visit) const;

  std::string name_of(PagedReader& reader, const GoFunction& function) const;

  // The functions inlined at an address, innermost first.
  std::vector<GoInlinedFrame> inlined_at(PagedReader& reader, const GoFunction& function,
                                         Address address);

  // What one of `function`'s tables says of an address, or -1.
  int32_t value_at(PagedReader& reader, const GoFunction& function, uint32_t table,
                   Address address) const;

  // Visits the runs of one of `function`'s tables in order, until `visit` returns false.
  using ValueVisitor = std::function<bool(Address begin, Address end, int32_t value)>;
  void for_each_value(PagedReader& reader, const GoFunction& function, uint32_t table,
                      const ValueVisitor& visit) const;

 private:
  struct IndexEntry {
    Address entry;
    uint64_t record;
  };
  struct InlinedCall {
    uint32_t name;
    uint32_t parent_offset;  // of an instruction that has the position of the call
    uint32_t start_line;
  };

  GoTable(const ElfFile& file, const GoModule& module) : file_(&file), module_(module) {}

  std::optional<IndexEntry> index_entry(PagedReader& reader, uint64_t index) const;
  std::optional<GoFunction> function(PagedReader& reader, uint64_t index) const;
  GoFrame position_at(PagedReader& reader, const GoFunction& function, Address address) const;
  std::optional<InlinedCall> inlined_call(PagedReader& reader, const GoFunction& function,
                                          Address base, int32_t index) const;
  Address find_function_data() const;

  const ElfFile* file_;
  GoModule module_;
  std::optional<Address> function_data_;
};

}  // namespace wick::elf
