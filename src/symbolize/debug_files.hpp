// Opens the files that may hold a binary's debug information. This needs the agent's privileges,
// so it reads only headers; the worker checks a debug link's CRC. At most 8 files are returned.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "elf/elf_file.hpp"

namespace wick::symbolize {

// Gives the file with that build id, or an invalid descriptor.
using LastResort = std::function<Fd(const std::string& build_id)>;

// `path` is the binary's beneath `root`, which may be -1.
std::vector<Fd> open_debug_files(const elf::ElfFile& binary, const std::string& path, int root,
                                 const LastResort& last_resort = {});

}  // namespace wick::symbolize
