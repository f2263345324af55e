// An assembly as a process has loaded it: the names of its methods, and its PDB's name.
#pragma once

#include "runtime/dotnet/metadata.hpp"
#include "runtime/memory.hpp"

namespace wick::runtime::dotnet {

struct PdbName {
  std::string file;  // without its folder
  std::string id;
};

class Assembly {
 public:
  // Borrows `memory`.
  static std::optional<Assembly> open(const Memory& memory, uint64_t image);

  // "Shop.Cart.Total". Empty if it cannot be read.
  std::string method_name(uint32_t row) const;

  // Empty if it was compiled without one.
  const PdbName& pdb() const { return pdb_; }

 private:
  Assembly(Metadata metadata, PdbName pdb) : metadata_(std::move(metadata)), pdb_(std::move(pdb)) {}

  Metadata metadata_;
  PdbName pdb_;
};

// As the source has it. `types` runs from the outermost, with its namespace. What the compiler has
// made of an async method, an iterator, a lambda or a local function goes under that one's name.
std::string source_name(std::span<const std::string> types, std::string_view method);

}  // namespace wick::runtime::dotnet
