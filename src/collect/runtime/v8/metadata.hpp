// The layout of one build of V8: its postmortem metadata (the v8dbg_ symbols), and for what that
// leaves out, facts about its release. Immutable once read.
#pragma once

#include <string_view>

#include "elf/elf_file.hpp"
#include "runtime/v8/bytecode_sizes.hpp"
#include "runtime/v8/layout.h"
#include "runtime/v8/spans_layout.h"

namespace wick::runtime::v8 {

// Offsets from an object's start, indices in an array, and instance types.
struct Metadata {
  wick_v8_layout walker{};

  uint32_t shared_data, shared_name, script_source, script_name, script_line_offset, script_url;
  uint32_t debug_info_script, scope_local_count, scope_locals, bytecode_positions;
  uint32_t stream_header, code_deoptimization, code_positions, code_start, code_flags, code_size;
  uint32_t safepoint_count, baseline_kind, literals_index, inlinings_index;

  uint32_t shared_type, script_type, scope_type, debug_info_type, code_type, stream_type;
  uint32_t interpreter_data_type, shared_wrapper_type, bytes_type, trusted_bytes_type;

  wick_v8_spans spans;  // its `frame` is 0 before Node.js 22

  uint32_t position_flags;  // how many bits of a step in a table of positions are not the step
  uint32_t release;
  BytecodeSizes bytecode_sizes;

  // If not, a function is named only where its source bears the name out.
  bool is_known_release() const;
  bool keeps_context_frames() const;              // without being told to
  std::string_view translation_operands() const;  // as Translations takes them

  // Offsets may be anything, since they only steer reads of the process. The rest may not.
  bool is_sound() const;
};

bool has_metadata(const elf::ElfFile& file);

// Reads at most 40 MiB of the file.
[[nodiscard]] Result<Metadata> read_metadata(const elf::ElfFile& file);

}  // namespace wick::runtime::v8
