// What a file says about the CPython in it: its version, and where its structs keep what.
// Reads at most 1 MiB of the file's code.
#pragma once

#include "elf/exports.hpp"
#include "runtime/python/layout.h"

namespace wick::runtime::python {

struct Build {
  int minor = 0;  // of Python 3
  uint32_t unused = 0;
  wick_python_layout layout{};

  // The offsets that only the agent needs.
  uint32_t object_type = 8;      // PyObject
  uint32_t type_name = 24;       // PyTypeObject
  uint32_t bytes_size = 16;      // PyBytesObject
  uint32_t bytes_data = 32;      // PyBytesObject
  uint32_t text_state = 32;      // PyASCIIObject
  uint32_t text_kind_bit = 2;    // in that state; `compact` and `ascii` follow its 3 bits
  uint32_t text_wide = 0;        // the size of PyCompactUnicodeObject
  uint32_t code_line_table = 0;  // PyCodeObject

  // If not, it is read only once a live process has borne the layout out.
  bool is_known_release() const { return minor <= 15; }
  bool has_qualified_names() const { return minor >= 11; }
  // Offsets may be anything, since they only steer reads of the process. The rest may not.
  bool is_sound() const;
};

// `reason` follows "this Python 3.N".
Failure refusal(const Build& build, std::string_view reason);

// The error says why this build cannot be read, and what to do.
[[nodiscard]] Result<Build> describe_build(const elf::ElfFile& file, const elf::Exports& exports);

}  // namespace wick::runtime::python
