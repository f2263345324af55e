// Erlang's virtual machine with its JIT, from OTP 25.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::beam {

std::optional<std::string> read_facts(const elf::ElfFile& file);
std::shared_ptr<Image> make_image(std::string_view facts);

}  // namespace wick::runtime::beam
