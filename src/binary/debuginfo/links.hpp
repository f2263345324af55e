// How an ELF file points to its debug information in other files. Reads at most 8 KiB.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "elf/elf_file.hpp"

namespace wick::debuginfo {

// .gnu_debuglink
struct DebugLink {
  std::string name;  // never holds a slash
  uint32_t crc = 0;
};

// .gnu_debugaltlink, which names the file that dwz moved shared entries to.
struct AltLink {
  std::string path;
  std::string build_id;
};

std::optional<DebugLink> debug_link(const elf::ElfFile& file);
std::optional<AltLink> alt_link(const elf::ElfFile& file);

// ".debug_NAME" or its older compressed form, if it has contents.
const elf::Section* dwarf_section(const elf::ElfFile& file, std::string_view name);

inline bool has_dwarf(const elf::ElfFile& file) {
  return dwarf_section(file, "info") != nullptr;
}

// A .dwo file, or a package of them.
inline bool is_split(const elf::ElfFile& file) {
  return !has_dwarf(file) && dwarf_section(file, "info.dwo") != nullptr;
}

}  // namespace wick::debuginfo
