// HotSpot, the JVM of OpenJDK, known by the VMStructs tables that it exports.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::hotspot {

std::shared_ptr<Image> recognise(const elf::ElfFile& file);

}  // namespace wick::runtime::hotspot
