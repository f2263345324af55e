// HotSpot, the JVM of OpenJDK, known by the VMStructs tables that it exports.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::hotspot {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::hotspot
