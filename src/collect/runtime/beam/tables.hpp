// The VM's tables of atoms and of loaded code. OTP 29 exports neither, so both are recognised by
// their contents, in at most 16 MiB of its variables.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::beam {

// Where they are, from the base.
struct Tables {
  uint64_t atoms = 0;  // the list of segments in erts_atom_table
  uint64_t code = 0;
};

// Nothing before the VM has loaded a module.
std::optional<Tables> find_tables(const Process& process, wick_span data);

// Empty if the term is no atom.
std::string atom_text(const Memory& memory, uint64_t segments, uint64_t term);

// The VM keeps three lists of its modules, and prepares one while another is in use.
struct CodeList {
  uint64_t ranges, count, capacity, last_found;
  bool operator==(const CodeList&) const = default;
};
using CodeLists = std::array<CodeList, 3>;

}  // namespace wick::runtime::beam
