// One compilation unit: its entries, and what their values mean. It lives for one request.
// Limits: entries nested 512 deep, 65,536 address ranges for an entry.
#pragma once

#include <functional>

#include "debuginfo/dwarf/abbreviations.hpp"
#include "debuginfo/dwarf/sections.hpp"

namespace wick::debuginfo::dwarf {

class File;
class Unit;

constexpr size_t max_entry_depth = 512;

// Only the attributes that names and lines need.
struct Entry {
  Unit* unit = nullptr;  // null if it could not be read
  uint64_t offset = 0;
  uint64_t next = 0;  // of its first child if it has any, else of its sibling
  uint32_t tag = 0;   // 0 for the entry that ends a list of children
  bool has_children = false;
  Value name, linkage_name, origin, sibling;  // `origin` is its abstract origin or specification
  Value low_pc, high_pc, ranges;
  Value call_file, call_line, call_column, decl_line;
  Value return_pc;  // of a call site, whose `origin` is its callee

  explicit operator bool() const { return unit != nullptr; }
};

// What only a unit's first entry has.
struct RootAttributes {
  Value language, directory, lines;
  Value strings_base, addresses_base, ranges_base;
  Value split_name, split_id;  // in a skeleton
};

// Where a split unit's share of each section begins, in a .dwo file or a package of them.
struct Contribution {
  uint64_t info = 0;
  uint64_t abbreviations = 0;
  uint64_t strings = 0;
  uint64_t ranges = 0;
};

// An entry whose values were stepped over.
struct Outline {
  uint64_t offset = 0;
  uint32_t tag = 0;
  uint64_t parent = 0;
  size_t depth = 0;  // 1 for a child of the entry that is scanned
  bool has_code = false;
};

// A quick scan enters only namespaces, and what it cannot jump over.
enum class Scan : uint8_t { Quick, Thorough };

using RangeVisitor = std::function<void(uint64_t begin, uint64_t end)>;

class Unit {
 public:
  // A damaged one has no entries.
  Unit(File& file, uint64_t offset);
  // The rest of `skeleton`, which keeps its addresses and lines, and is borrowed.
  Unit(File& file, const Contribution& part, const Unit& skeleton);
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;

  File& file() const { return file_; }
  uint64_t offset() const { return offset_; }
  uint64_t end() const { return end_; }
  const Encoding& encoding() const { return encoding_; }
  const Entry& root() const { return root_; }
  const RootAttributes& attributes() const { return attributes_; }

  Entry entry_at(uint64_t offset) { return read_entry(offset, nullptr); }
  // The entry that a reference leads to, which may be in another unit or in the dwz file.
  Entry follow(Value reference);

  // Visits everything below `top` in file order. Returns the offset after it all.
  uint64_t scan(const Entry& top, const std::function<void(const Outline&)>& visit,
                Scan manner = Scan::Thorough);
  uint64_t next_sibling(const Entry& entry);

  // `holder` is the section in which the value was read.
  std::string text(Value value, Section holder = Section::Info) const;

  std::optional<uint64_t> address(Value value) const;

  // Leaves out code that the linker discarded.
  void for_each_range(const Entry& entry, const RangeVisitor& visit) const;

 private:
  void read_header(uint64_t abbreviations_base);
  Entry read_entry(uint64_t offset, RootAttributes* root);
  // Returns the offset of the next sibling if `wants_sibling` and the entry states it; else 0.
  uint64_t skip_values(const Shape& shape, bool wants_sibling);
  uint64_t indexed(Section section, Value base, uint64_t index, unsigned size) const;
  uint64_t indexed_address(uint64_t index) const;
  uint64_t base_address() const;
  void read_range_pairs(uint64_t offset, const RangeVisitor& visit) const;
  void read_range_list(uint64_t offset, const RangeVisitor& visit) const;

  File& file_;
  const Unit* skeleton_ = nullptr;
  Cursor& info_;
  uint64_t offset_;
  uint64_t end_ = 0;
  Encoding encoding_;
  std::shared_ptr<Abbreviations> shapes_;
  Entry root_;
  RootAttributes attributes_;
};

// Linkers give discarded code the address 0, 1, -1 or -2.
inline bool is_discarded(uint64_t address) {
  return address + 2 < 4;
}

}  // namespace wick::debuginfo::dwarf
