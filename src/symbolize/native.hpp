// Names for code in executables and libraries. One thread at a time.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/result.hpp"
#include "debuginfo/source_frame.hpp"
#include "elf/elf_file.hpp"

namespace wick::symbolize {

using debuginfo::SourceFrame;

struct Binary {
  int fd = -1;
  FileIdentity identity;  // as identify(fd) gave it when the file was sampled
  std::string path;       // as the target sees it; "[vdso]" for a memfd holding the vDSO
  int root_fd = -1;       // O_PATH of the target's root, or -1
};

class NativeSymbolizer {
 public:
  // Call this early, before any thread, BPF object or secret exists.
  [[nodiscard]] static Result<std::unique_ptr<NativeSymbolizer>> create();

  // One entry per offset, never empty: the outermost function, then those inlined into it.
  // A return address must already have had 1 subtracted. The worst answer is "libfoo.so+0x1a20".
  // Pass all of a window's offsets in a file at once, since each call may read its symbol tables.
  std::vector<std::vector<SourceFrame>> symbolize(const Binary& binary,
                                                  std::span<const elf::FileOffset> offsets);

  // Call after every window.
  void end_window();
};

}  // namespace wick::symbolize
