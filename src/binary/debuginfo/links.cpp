#include "debuginfo/links.hpp"

#include <elf.h>
#include <fmt/format.h>

#include "base/byte_reader.hpp"

namespace wick::debuginfo {
namespace {

constexpr uint64_t max_link_bytes = 8 << 10;

std::vector<uint8_t> link_contents(const elf::ElfFile& file, std::string_view name) {
  const elf::Section* section = file.section(name);
  if (section == nullptr || section->type == SHT_NOBITS) return {};
  return file.read(section->offset, section->size, max_link_bytes).value_or(std::vector<uint8_t>());
}

}  // namespace

std::optional<DebugLink> debug_link(const elf::ElfFile& file) {
  const auto contents = link_contents(file, ".gnu_debuglink");
  ByteReader reader(contents);
  const std::string_view name = reader.c_string();
  reader.skip((0 - reader.position()) % 4);
  const auto crc = reader.read<uint32_t>();
  if (!reader.ok() || name.empty() || name.find('/') != name.npos) return std::nullopt;
  return DebugLink{std::string(name), crc};
}

std::optional<AltLink> alt_link(const elf::ElfFile& file) {
  const auto contents = link_contents(file, ".gnu_debugaltlink");
  ByteReader reader(contents);
  const std::string_view path = reader.c_string();
  const auto id = reader.bytes(reader.remaining());
  if (id.empty()) return std::nullopt;
  return AltLink{std::string(path), fmt::format("{:02x}", fmt::join(id, ""))};
}

const elf::Section* dwarf_section(const elf::ElfFile& file, std::string_view name) {
  const elf::Section* section = file.section(fmt::format(".debug_{}", name));
  if (section == nullptr) section = file.section(fmt::format(".zdebug_{}", name));
  return section != nullptr && section->type != SHT_NOBITS && section->size != 0 ? section
                                                                                 : nullptr;
}

}  // namespace wick::debuginfo
