// What a file asks of the dynamic loader. Limits: 4,096 entries, and 4 KiB for each text.
#pragma once

#include <string>
#include <vector>

#include "elf/elf_file.hpp"

namespace wick::elf {

struct Dependencies {
  std::string loader;  // empty for a static program, and for most libraries
  std::vector<std::string> libraries;
  std::vector<std::string> run_path;
  bool precedes_variable = false;  // the run path is searched before LD_LIBRARY_PATH
};

Dependencies dependencies_of(const ElfFile& file);

// A folder of a run path, for the file that lies in `origin`.
std::string with_origin(std::string_view folder, std::string_view origin);

}  // namespace wick::elf
