// An ELF file under test, addressed the way binutils addresses it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "symbolize/native.hpp"

namespace wick::test {

using Frames = std::vector<SourceFrame>;
using Addresses = std::vector<elf::Address>;

// A source file in programs/.
std::string program(std::string_view name);

// Builds programs/library.c with debug information, and returns its path.
std::string build_library(const Scratch& scratch, const std::string& name,
                          const std::string& flags = "");

// The address of each byte of the shortest-named symbol that contains `symbol`, by nm.
// An unsized one counts as four bytes.
Addresses bytes_of(const std::string& path, const std::string& symbol);

// Evenly spread over .text.
Addresses spread_over_text(const std::string& path, size_t count);

// The frames at each offset.
std::vector<Frames> frames_at(symbolize::NativeSymbolizer& symbolizer,
                              const symbolize::Binary& binary,
                              std::span<const elf::FileOffset> offsets);

class Subject {
 public:
  // `path` is beneath `root`.
  explicit Subject(const std::string& path, const std::string& root = "/");

  const elf::ElfFile& file() const { return file_; }
  const symbolize::Binary& binary() const { return binary_; }

  std::vector<Frames> frames(symbolize::NativeSymbolizer& symbolizer,
                             const Addresses& addresses) const;
  std::vector<Frames> frames(const Addresses& addresses) const;

  // The distinct answers, each as "outer;inner".
  std::set<std::string> stacks(symbolize::NativeSymbolizer& symbolizer,
                               const Addresses& addresses) const;
  std::set<std::string> stacks(const Addresses& addresses) const;

 private:
  Fd root_;
  Fd fd_;
  elf::ElfFile file_;
  symbolize::Binary binary_;
};

}  // namespace wick::test
