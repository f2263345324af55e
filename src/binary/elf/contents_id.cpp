#include "elf/contents_id.hpp"

#include "base/files.hpp"

namespace wick::elf {

// FNV-1a of both ends, which hold Go's build id, an ELF file's symbols and a jar's checksums.
std::string contents_id(int fd, uint64_t size) {
  std::vector<uint8_t> bytes(std::min<uint64_t>(size, 256 << 10));
  uint64_t hash = 0xcbf29ce484222325 ^ size;
  for (const uint64_t start : {uint64_t{0}, size - bytes.size()}) {
    if (read_at(fd, start, bytes) != bytes.size()) return {};
    for (const uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash).substr(0, contents_id_digits);
}

std::string contents_id(const ElfFile& file) {
  const std::string id = file.build_id();
  return id.empty() ? contents_id(file.fd(), file.size()) : id.substr(0, contents_id_digits);
}

}  // namespace wick::elf
