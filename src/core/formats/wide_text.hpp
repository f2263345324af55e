// Text in UTF-16 or UTF-32, as PowerShell and some editors save it. Any thread.
#pragma once

#include <bit>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace wick::formats {

struct WideEncoding {
  std::string_view mark;
  const char* name;
  std::endian order;
};

// Null for any other bytes.
const WideEncoding* wide_encoding(std::string_view bytes);

[[nodiscard]] Result<std::string> to_utf8(std::string_view bytes, const WideEncoding& encoding);

}  // namespace wick::formats
