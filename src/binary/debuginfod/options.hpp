// Where to ask for debug files, and where to keep them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace wick::debuginfod {

struct Options {
  std::vector<std::string> urls;  // none: nothing is asked
  std::string cache_dir;          // empty: a temporary one
  uint64_t cache_bytes = 1 << 30;
  Duration patience{};  // how long naming may wait for downloads, in all
};

}  // namespace wick::debuginfod
