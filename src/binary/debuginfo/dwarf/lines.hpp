// A unit's line table. Its program is run once to make checkpoints, and after that only from the
// checkpoint before an address. Limit: 65,536 directories, and as many files.
#pragma once

#include "debuginfo/dwarf/file.hpp"

namespace wick::debuginfo::dwarf {

struct Position {
  uint64_t file = UINT64_MAX;  // an index for LineTable::path
  uint32_t line = 0;
  uint32_t column = 0;
};

class LineTable {
 public:
  explicit LineTable(Unit& unit);

  Position position_at(uint64_t address);

  // Empty if there is no such file.
  std::string path(uint64_t file);

 private:
  struct Name {
    Value text;
    uint64_t directory = 0;
  };
  struct Row {
    uint64_t address = 0;
    uint32_t file = 1;
    uint32_t line = 1;
    uint32_t column = 0;
    bool ends_sequence = false;
  };

  std::vector<Name> read_names();
  std::vector<Name> read_old_names(bool files);
  bool next_row(Row& row);
  bool run_extended(Row& row);
  SortedTable<LineCheckpoint> make_checkpoints();

  Unit& unit_;
  Cursor& in_;
  Encoding encoding_;
  uint64_t program_ = 0;
  uint64_t end_ = 0;
  uint8_t address_step_ = 1;
  int line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t first_special_ = 0;
  std::array<uint8_t, 256> operand_counts_{};
  std::vector<Name> directories_;
  std::vector<Name> files_;
  std::map<uint64_t, std::string> paths_;
};

}  // namespace wick::debuginfo::dwarf
