// Node.js, as an executable or as libnode.so: any file that exports V8's postmortem metadata.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::v8 {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::v8
