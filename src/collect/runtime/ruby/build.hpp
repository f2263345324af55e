// What a file says about the Ruby in it. Offsets may be anything, since they only steer reads.
#pragma once

#include "elf/exports.hpp"
#include "runtime/ruby/layout.h"

namespace wick::runtime::ruby {

struct Build {
  wick_ruby_layout layout{};
  // From the base.
  wick_span data{};
  uint64_t object_class = 0;  // rb_cObject
  uint64_t vm = 0;            // ruby_current_vm_ptr, in 3.2
  uint32_t vm_shapes = 0;     // within that
  uint32_t release = 0;       // 31 for 3.1

  uint32_t body_lines() const { return release == 31 ? 120 : 112; }
  uint64_t singleton_flag() const { return release < 34 ? 1 << 12 : 1 << 13; }
};

// The error says why this build cannot be read.
[[nodiscard]] Result<Build> describe_build(const elf::ElfFile& file, const elf::Exports& exports);

}  // namespace wick::runtime::ruby
