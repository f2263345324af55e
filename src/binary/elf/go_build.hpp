// What Go's linker notes of a build, which survives stripping. Reads 64 KiB of each segment.
#pragma once

#include "elf/elf_file.hpp"

namespace wick::elf {

inline constexpr std::string_view go_build_mark = "\xff Go buildinf:";

// The texts are empty before Go 1.18, which kept them elsewhere.
struct GoBuild {
  Address address = 0;  // of the mark
  std::string version;
  std::string main_module;  // "github.com/acme/shop"
  std::string revision;     // the commit, or else the main module's version
};

std::optional<GoBuild> find_go_build(const ElfFile& file);

// 26 from "go1.26.3", "go1.27rc1" or "devel go1.28-0123abc".
std::optional<int> parse_go_release(std::string_view version);

}  // namespace wick::elf
