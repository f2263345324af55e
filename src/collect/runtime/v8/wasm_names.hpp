// The names of a WebAssembly module's functions, from its bytes in a process. Limits: 16 MiB of
// names are searched, 1,024 sections, and 512 bytes a name.
#pragma once

#include <string>

#include "runtime/memory.hpp"

namespace wick::runtime::v8 {

class WasmNames {
 public:
  // Nothing unless a module starts at the address.
  static std::optional<WasmNames> read(const Memory& memory, uint64_t address, uint64_t size);

  // From its section of names, or else as it is exported, or else by its number.
  std::string of(const Memory& memory, uint32_t function) const;

 private:
  struct Text {
    uint32_t function;
    uint32_t size;
    uint64_t address;
  };

  void add(std::string_view section, uint64_t address, bool is_exports);

  std::vector<Text> texts_;  // by function, the best first
};

}  // namespace wick::runtime::v8
