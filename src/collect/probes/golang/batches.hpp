// Reads many small pieces of a process with few system calls, 64 KiB at a time. A page that no
// piece lies on is never touched, since reading it could make the kernel allocate it.
#pragma once

#include <span>
#include <vector>

#include "runtime/memory.hpp"

namespace wick::golang {

inline bool read_words(const runtime::Memory& memory, uint64_t from, std::span<uint64_t> into) {
  return memory.read(from, {reinterpret_cast<uint8_t*>(into.data()), into.size_bytes()});
}

struct MemoryRange {
  uint64_t address = 0;
  uint64_t size = 0;  // a few KiB at most

  uint64_t end() const { return address + size; }
};

// `piece_at(index)` should ascend. `visit(index, bytes)` gets no bytes for what cannot be read.
template <typename PieceAt, typename Visit>
void read_in_batches(const runtime::Memory& memory, size_t count, PieceAt piece_at, Visit visit) {
  constexpr uint64_t max_batch = 64 << 10;
  constexpr uint64_t smallest_page = 4096;
  std::vector<uint8_t> bytes;
  for (size_t index = 0; index < count;) {
    MemoryRange batch = piece_at(index);
    size_t last = index + 1;
    for (; last < count && batch.size < max_batch; ++last) {
      const MemoryRange next = piece_at(last);
      if (next.address - batch.end() >= smallest_page) break;
      batch.size = next.end() - batch.address;
    }
    bytes.resize(batch.size);
    const std::span<const uint8_t> read(bytes);
    const bool is_read = memory.read(batch.address, bytes);
    for (; index < last; ++index) {
      const MemoryRange piece = piece_at(index);
      visit(index,
            is_read ? read.subspan(piece.address - batch.address, piece.size) : read.first(0));
    }
  }
}

}  // namespace wick::golang
