// The two kinds of record in .eh_frame and .debug_frame: what functions share (CIE) and what
// describes one function (FDE). One thread. Limits: 1 MiB per FDE, 1 KiB per CIE, 64 cached CIEs.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/byte_reader.hpp"
#include "elf/paged_reader.hpp"

namespace wick::elf {

enum class CfiSection { EhFrame, DebugFrame };

struct Cie {
  uint64_t code_alignment = 0;
  int64_t data_alignment = 0;
  uint64_t return_register = 0;
  uint8_t pointer_encoding = 0;
  bool has_augmentation_data = false;
  bool signal_frame = false;
  std::vector<uint8_t> instructions;
};

// Its pointers are good until the next record is read.
struct Fde {
  Address start = 0;
  Address end = 0;
  const Cie* cie = nullptr;
  std::span<const uint8_t> instructions;
  Address instructions_address = 0;
};

// Reads a DW_EH_PE_* pointer. `origin` is the address of the reader's first byte, which is also
// the base of a data-relative pointer. An encoding that needs more than that fails the reader.
Address read_encoded_pointer(ByteReader& reader, uint8_t encoding, Address origin);

class CfiRecords {
 public:
  // The section starts at `offset` in the file and at `address` in memory.
  CfiRecords(PagedReader& reader, CfiSection section, uint64_t offset, Address address)
      : reader_(&reader), section_(section), offset_(offset), address_(address) {}

  // Positions count from the start of the section.
  std::optional<uint64_t> next(uint64_t position);
  std::optional<Fde> fde_at(uint64_t position);

 private:
  struct Header {
    uint64_t body = 0;  // the position after the identifier
    uint64_t end = 0;
    std::optional<uint64_t> cie;  // the position of an FDE's CIE; empty in a CIE
  };

  std::optional<Header> header_at(uint64_t position);
  const std::optional<Cie>& cie_at(uint64_t position);

  PagedReader* reader_;
  CfiSection section_;
  uint64_t offset_;
  Address address_;
  std::map<uint64_t, std::optional<Cie>> cies_;
};

}  // namespace wick::elf
