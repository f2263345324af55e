// Node.js, as an executable or as libnode.so: any file that exports V8's postmortem metadata.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::v8 {

std::shared_ptr<Image> recognise(const elf::ElfFile& file);

}  // namespace wick::runtime::v8
