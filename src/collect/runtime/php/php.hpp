// PHP from 7.4, as an executable or a library, threaded or not.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::php {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::php
