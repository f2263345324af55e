// Whether a file sets out its threads' context for profilers, and where. Reads at most 16 MiB of
// its relocations.
#pragma once

#include "elf/go_build.hpp"
#include "runtime/context/layout.h"
#include "runtime/memory.hpp"

namespace wick::runtime::context {

struct Published {
  // But for the first two, `value` leads from the file's base to what the loader has filled in.
  enum Kind : uint64_t { None, GoLabels, OwnTls, TlsOffset, TlsDescriptor, TlsModule };

  Kind kind = None;
  uint64_t value = 0;  // Go's release, or else an offset from the thread pointer

  bool is_in_library() const { return kind > OwnTls; }
};

Published find_published(const elf::ElfFile& file, const std::optional<elf::GoBuild>& go);

// `memory` is needed only for a library. The error says why it cannot be read.
[[nodiscard]] Result<wick_context_layout> layout_of(const Published& published,
                                                    const Memory& memory = {}, uint64_t base = 0);

}  // namespace wick::runtime::context
