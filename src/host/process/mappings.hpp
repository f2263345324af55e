// A live process's mappings, from at most 32 MiB of /proc/PID/maps.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace wick::process {

struct CodeMapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;  // with no path, 1 if the memory is shared
  std::string path;  // "[vdso]", an absolute path, or empty for code that no private file holds
  std::string link;  // to that file, as map_files_link gives it
};

std::vector<CodeMapping> parse_code_mappings(std::string_view maps);

// Takes a thread id, because a main thread that has exited shows no mappings.
[[nodiscard]] Result<std::vector<CodeMapping>> read_code_mappings(uint32_t tid);

// Those, and then the executable if none of its code is mapped, as with a packed one.
[[nodiscard]] Result<std::vector<CodeMapping>> read_code_and_executable(uint32_t tid);

// Any mapping.
struct Area {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  bool has_file = false;
};

[[nodiscard]] Result<std::vector<Area>> read_areas(uint32_t tid);

// What leads to a mapping's file, below /proc/PID.
std::string map_files_link(uint64_t start, uint64_t end);

}  // namespace wick::process
