// The functions of the kernel and its modules, at about 15 bytes each. Immutable once loaded.
// Limit: 64 MiB of input.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.hpp"

namespace wick::symbolize {

class Kallsyms {
 public:
  // Fails if the file cannot be read or shows every address as zero.
  [[nodiscard]] static Result<Kallsyms> load(const std::string& path);

  // Whether the address is in the kernel's own image, whose symbols never change.
  bool in_image(uint64_t address) const { return address >= image_start_ && address < image_end_; }

  std::optional<std::string> find(uint64_t address) const;

  struct Range {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  // With the parts that the compiler split off it. This reads the whole table.
  std::vector<Range> functions_called(std::string_view name) const;

 private:
  // Entries are stored as differences from the one before, so a search decodes one whole block.
  struct Block {
    uint64_t address;
    size_t position;
  };
  class Encoder;

  // Calls `visit` with each entry's address and name, while it returns true.
  template <typename Visit>
  void decode(const Block& block, Visit visit) const;

  std::vector<Block> blocks_;
  std::string entries_;
  uint64_t image_start_ = UINT64_MAX;
  uint64_t image_end_ = 0;
};

}  // namespace wick::symbolize
