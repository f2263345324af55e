// A file under test, with its rules looked up by address as the walker would.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "unwind/table_builder.hpp"
#include "unwind/x86_64/instruction.hpp"

namespace wick::test {

inline const std::string system_libraries = "/usr/lib/x86_64-linux-gnu/";
inline const std::string unwind_programs = WICK_TESTS_DIR "/unit/unwind/programs/";

class Binary {
 public:
  explicit Binary(const std::string& path);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  const elf::ElfFile& file() const { return file_; }
  unwind::TableBuilder& builder() { return builder_; }

  wick_rule rule_at(elf::Address address);

  // By name, from .symtab.
  std::map<std::string, elf::Address> symbols() const;

  // The instructions of `range`, decoded in order.
  std::vector<unwind::x86_64::Instruction> instructions(unwind::Range range) const;

 private:
  Fd fd_;
  elf::ElfFile file_;
  unwind::TableBuilder builder_;
  std::map<uint32_t, unwind::Chunk> chunks_;
};

// Whether the chunk keeps every promise that the walker relies on.
bool is_well_formed(const unwind::Chunk& chunk);

// For comparing rules and showing them: "rsp+16 fp-16", "root".
std::string describe(const wick_rule& rule);

// The bytes of a file with .eh_frame and its search table made unfindable.
std::string without_cfi(const std::string& path);

std::string without_sections(const std::string& path);

}  // namespace wick::test
