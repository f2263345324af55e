// The functions at which a greenlet or a fibre begins. Their tables lead on into stack that is
// another's by now, or nowhere.
#pragma once

#include <vector>

#include "unwind/code.hpp"

namespace wick::unwind {

std::vector<Range> fibre_starts(const elf::ElfFile& file);

}  // namespace wick::unwind
