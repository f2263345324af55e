// CRuby 3.1 to 4.0, as an executable or a library.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::ruby {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::ruby
