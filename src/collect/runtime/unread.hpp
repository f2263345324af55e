// Runtimes that Wick knows and cannot read, so that it can say so.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::unread {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::unread
