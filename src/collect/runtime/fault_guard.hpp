// Keeps a read of a process's memory from faulting in a page of a file whose mount is hung. That
// would stop the reader, and the process too at its next mmap. So a helper reads an absent page
// from its file first. The collector's thread. Remembers 4,096 ranges of each kind.
#pragma once

#include <vector>

#include "process/mappings.hpp"
#include "sandbox/reader.hpp"

namespace wick::runtime {

class FaultGuard {
 public:
  // Borrows `reader`.
  FaultGuard(uint32_t tid, sandbox::Reader& reader);

  bool allows(uint64_t address, size_t size);

 private:
  struct Range {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  bool is_anonymous(uint64_t start, uint64_t end) const;
  bool fetch(uint64_t address);
  void list_mappings();

  uint32_t tid_;
  uint32_t pid_;
  sandbox::Reader& reader_;
  Fd pagemap_;
  std::vector<Range> anonymous_;  // sorted, and merged where they touch
  std::vector<process::Area> files_;
  unsigned checks_ = 0;  // of the page map, since the listing
  SteadyTime created_at_ = steady_now();
  SteadyTime next_listing_;
};

}  // namespace wick::runtime
