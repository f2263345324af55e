// The tables and heaps of ECMA-335, as an assembly or a portable PDB has them. Reads only what is
// asked for, and trusts none of it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/byte_reader.hpp"

namespace wick::runtime::dotnet {

enum class Table : uint8_t {
  Type = 0x02,
  Method = 0x06,
  Nesting = 0x29,
  Document = 0x30,
  MethodLines = 0x31,
};

class Metadata {
 public:
  // False unless it has filled all of the bytes.
  using Read = std::function<bool(uint64_t at, std::span<uint8_t> into)>;

  // `root` is where its signature is.
  static std::optional<Metadata> open(Read read, uint64_t root);

  uint32_t rows(Table table) const { return rows_.at(static_cast<size_t>(table)); }

  // Rows count from 1, and columns from 0. 0 if there is no such cell.
  uint32_t cell(Table table, uint32_t row, size_t column) const;

  // The last row whose cell is not above `value`, in a column that is sorted. 0 if there is none.
  uint32_t last_row_up_to(Table table, size_t column, uint32_t value) const;

  // At most 512 bytes.
  std::string text(uint32_t index) const;
  // At most 256 KiB.
  std::string blob(uint32_t index) const;

  // Of a PDB: the 16 bytes by which its assembly names it.
  std::string pdb_id() const { return bytes(pdb_, 16); }

 private:
  static constexpr size_t table_count = 64;

  std::string bytes(uint64_t at, size_t size) const;
  bool open_tables(uint64_t at);
  size_t width_of(char column) const;
  size_t width_of(std::string_view columns) const;

  Read read_;
  uint64_t texts_ = 0;
  uint64_t blobs_ = 0;
  uint64_t pdb_ = 0;
  uint8_t wide_heaps_ = 0;
  std::array<uint32_t, table_count> rows_{};
  std::array<uint64_t, table_count> starts_{};
};

// A compressed number, as blobs have them.
uint32_t take_number(ByteReader& reader);

}  // namespace wick::runtime::dotnet
