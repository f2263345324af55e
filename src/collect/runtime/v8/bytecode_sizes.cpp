#include "runtime/v8/bytecode_sizes.hpp"

#include <cstring>

#include "base/files.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t most_searched_bytes = 32 << 20;
constexpr size_t search_block_bytes = 128 << 10;

// The prefixes and the debugger's breakpoints, at the first two widths.
constexpr std::string_view single_start = "\1\1\1\1\1\2\3\4\5\5\6";
constexpr std::string_view double_start = "\1\1\1\1\1\3\5\7\11\7\11";

}  // namespace

BytecodeSizes find_bytecode_sizes(const elf::ElfFile& file) {
  BytecodeSizes sizes{};
  const elf::Section* constants = file.section(".rodata");
  const uint64_t size = constants != nullptr ? std::min(constants->size, most_searched_bytes) : 0;
  std::string block(search_block_bytes + sizeof sizes, '\0');
  for (uint64_t done = 0; done < size; done += search_block_bytes) {
    read_at(file.fd(), constants->offset + done,
            {reinterpret_cast<uint8_t*>(block.data()), block.size()});
    const auto* found =
        static_cast<const char*>(memmem(block.data(), search_block_bytes + single_start.size() - 1,
                                        single_start.data(), single_start.size()));
    if (found == nullptr) continue;
    const std::string_view table(found, sizeof sizes);
    const size_t count = table.find(double_start);
    if (count > sizes[0].size()) continue;
    for (size_t width = 0; width < sizes.size(); ++width)
      std::memcpy(sizes[width].data(), &table[width * count], count);
    break;
  }
  return sizes;
}

}  // namespace wick::runtime::v8
