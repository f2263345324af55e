// Where in a file to put the probes that follow its allocator. For a parser process.
// Limits: 256 MiB of symbol names, 64 MiB of constants, 512 places.
#pragma once

#include <vector>

#include "elf/elf_file.hpp"

namespace wick::heap {

// What happens at a place. Probes go in in this order, so that no block is seen without its end.
enum class Role : uint8_t {
  Free,           // (block, ...)
  Exit,           // the program's clean-up begins
  Return,         // a function's last instruction
  TailCall,       // a jump to memset or the like, which returns its first argument
  Realloc,        // (block, size, ...)
  ReallocArray,   // (block, count, size)
  Malloc,         // (size, ...)
  Calloc,         // (count, size, ...)
  Memalign,       // (alignment, size)
  PosixMemalign,  // (where to put the block, alignment, size)
};
inline constexpr size_t role_count = 10;
inline constexpr size_t max_places = 512;

struct Allocator {
  std::vector<std::vector<uint64_t>> offsets{role_count};  // in the file, by role

  size_t size() const;
};

// Empty for a file that has none. Of a library only the exports count.
[[nodiscard]] Result<Allocator> find_allocator(const elf::ElfFile& file, bool is_program);

// The allocator whose messages the file holds, or empty: for a program that has lost its symbols.
std::string_view unnamed_allocator(const elf::ElfFile& file);

}  // namespace wick::heap
