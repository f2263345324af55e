// From an address to a line: the JIT's record gives an offset in the method's IL, and the portable
// PDB beside its assembly gives the line of that.
#pragma once

#include "runtime/dotnet/assembly.hpp"
#include "runtime/runtime.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::dotnet {

// Reads at most 64 KiB of the record. 0 in a prologue, or where it says nothing.
uint32_t il_offset_at(const Memory& memory, uint64_t debug_info, uint32_t release, uint64_t offset);

struct MethodLines {
  struct Point {
    uint32_t offset, line;
  };
  std::string file;
  std::vector<Point> points;  // in the order of their offsets

  uint32_t line_at(uint32_t il_offset) const;
};

// A handle of the PDB, or none.
Fd locate_pdb(const Process& process, uint64_t image, const PdbName& name);

// Empty unless the file has that id, which only its own assembly has too.
MethodLines read_lines(sandbox::Reader& reader, int pdb, const std::string& id, uint32_t row);

}  // namespace wick::runtime::dotnet

template <>
inline constexpr auto wick::sandbox::fields<wick::runtime::dotnet::MethodLines> = std::tuple(
    &wick::runtime::dotnet::MethodLines::file, &wick::runtime::dotnet::MethodLines::points);
