// Reads the objects of a running interpreter. Limits: 4,096 characters of a text, 1 MiB of bytes,
// the names of 256 types.
#pragma once

#include "base/lru.hpp"
#include "runtime/memory.hpp"
#include "runtime/python/build.hpp"

namespace wick::runtime::python {

class Objects {
 public:
  // Borrows both.
  Objects(const Build& build, const Memory& memory) : build_(build), memory_(memory) {}

  const Build& build() const { return build_; }
  const Memory& memory() const { return memory_; }

  // Zero if it cannot be read.
  uint64_t word(uint64_t address) const { return memory_.read<uint64_t>(address).value_or(0); }

  // Cut at 15 bytes, which is enough for the built-in types. Empty for what is no object.
  std::string type_name(uint64_t object);

  // A str, as UTF-8.
  std::optional<std::string> text(uint64_t object);
  std::optional<std::string> bytes(uint64_t object);

  // As the kernel computed it.
  uint64_t check(uint64_t code) const;

 private:
  const Build& build_;
  const Memory& memory_;
  Lru<uint64_t, std::string> type_names_{256};
};

}  // namespace wick::runtime::python
