// Reads a Ruby process's strings, symbols and classes. A text has at most 1 KiB, and 256 symbols
// are remembered.
#pragma once

#include "base/lru.hpp"
#include "runtime/ruby/build.hpp"
#include "runtime/runtime.hpp"

namespace wick::runtime::ruby {

// What no symbol gives, and so is recognised by its contents in the first process of a file.
struct Places {
  uint64_t symbols = 0;  // from the base
  int symbol_searches = 0;
  // Within a class, from 3.3.
  uint64_t class_name = 0;
  uint64_t attached_object = 0;
};

class Objects {
 public:
  Objects(const Build& build, Places& places, const Process& process)
      : build_(build), places_(places), memory_(process.memory), base_(process.base) {}

  const Build& build() const { return build_; }
  const Memory& memory() const { return memory_; }

  // Each is empty if the object is of another type.
  std::string string(uint64_t object) const;
  std::string path(uint64_t string_or_pair) const;
  std::string symbol(uint64_t id);

  // "Cart#" for its instances' methods and "Cart." for its own. Empty for a class with no name.
  std::string method_prefix(uint64_t owner);

 private:
  uint64_t element(uint64_t array, uint64_t index) const;
  std::string symbol_in(uint64_t table, uint64_t id) const;
  void find_symbols();
  void find_class_fields();
  uint64_t class_field(uint64_t object, uint64_t offset, std::string_view variable);

  const Build& build_;
  Places& places_;
  const Memory& memory_;
  uint64_t base_;
  Lru<uint64_t, std::string> symbols_{256};
};

}  // namespace wick::runtime::ruby
