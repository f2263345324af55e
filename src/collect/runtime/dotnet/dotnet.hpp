// .NET from 8, as a library or within a single-file application.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::dotnet {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::dotnet
