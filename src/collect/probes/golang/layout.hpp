// Where one Go executable's runtime keeps its goroutines and its heap profile. Needs neither
// symbols nor DWARF. Reads at most 64 MiB of the file, and usually under one.
#pragma once

#include <optional>
#include <string_view>

#include "elf/go_table.hpp"

namespace wick::golang {

// Releases are named by their minor version: 26 is Go 1.26.
inline constexpr int oldest_release = 18;
inline constexpr int newest_known_release = 27;

struct GoroutineLayout {
  elf::Address count = 0;  // runtime.allglen
  elf::Address array = 0;  // runtime.allgptr
  // Offsets in runtime.g, beyond those that have never moved.
  uint64_t saved_link = 0;  // sched.lr
  uint64_t syscall_sp = 0;  // syscallpc follows it
  uint64_t status = 0;      // atomicstatus
  uint64_t creator = 0;     // gopc
  uint64_t start = 0;       // startpc, the last that Wick reads
};

struct HeapLayout {
  elf::Address buckets = 0;  // runtime.mbuckets
  elf::Address rate = 0;     // runtime.MemProfileRate
  // runtime.memRecordCycle counts bytes after objects. Go 1.27 counts only objects.
  bool counts_bytes = true;
  // If nothing reads the profile, the linker turns sampling off.
  bool has_reader = true;
};

struct Layout {
  int release = 0;
  bool has_link_register = false;
  elf::Address build_info = 0;
  // Empty if the runtime's code is not as expected.
  std::optional<GoroutineLayout> goroutines;
  std::optional<HeapLayout> heap;

  // A later release is taken to be like the newest, and its memory has to bear that out.
  bool is_known() const { return release <= newest_known_release; }
  // Addresses may be anything, since they only steer reads of the process. Offsets may not.
  bool is_sound() const;
};

// The error is a reason to show to the user.
[[nodiscard]] Result<Layout> find_layout(const elf::ElfFile& file, const elf::GoTable& table);

// The reason to show when a runtime's code or memory is not as expected.
[[nodiscard]] Failure unfamiliar(const Layout& layout, std::string_view what);

}  // namespace wick::golang
