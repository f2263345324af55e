// A small Go executable without symbols, and the symbols that it had. Tests lay out a runtime's
// structures in their own memory, and fill them with this executable's addresses.
#pragma once

#include <map>
#include <string>

#include "golang/reading.hpp"
#include "support/scratch.hpp"

namespace wick::test {

class GoSubject {
 public:
  GoSubject(const std::string& go, const std::string& processor);

  // Built once, with Debian's toolchain.
  static GoSubject& built_for(const std::string& processor);

  elf::Address symbol(const std::string& name) const { return symbols_.at(name); }

  // Just after the last instruction of `function` that lies in `innermost` and has a whole frame.
  uint64_t return_address(const std::string& function, const std::string& innermost = "");

  // From the leaf, as the agent will name them.
  std::vector<std::string> names(const golang::GoStack& stack);

  const elf::ElfFile& file() const { return *file_; }
  elf::GoTable& table() { return *table_; }
  golang::CallSites& sites() { return *sites_; }

  golang::ProcessView target(const golang::Layout& layout) { return {memory_, 0, layout, *sites_}; }

 private:
  Scratch scratch_;
  std::map<std::string, elf::Address> symbols_;
  Fd fd_;
  std::optional<elf::ElfFile> file_;
  std::optional<elf::GoTable> table_;
  golang::CallSiteCache cache_;
  std::optional<golang::CallSites> sites_;
  runtime::Memory memory_;
};

template <typename T>
uint64_t address_of(const T& object) {
  return reinterpret_cast<uint64_t>(&object);
}

int64_t total_of(const golang::Samples& samples);

}  // namespace wick::test
