// gzip in memory. Any thread. The reader's caller states how large the contents may be.
#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace wick::formats {

bool is_gzip(std::string_view bytes);

std::string gzip(std::string_view bytes);

// Reads every member. Damage, or more than `limit` bytes of contents, is an Invalid error.
[[nodiscard]] Result<std::string> gunzip(std::string_view bytes, size_t limit);

}  // namespace wick::formats
