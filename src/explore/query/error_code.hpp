// An error's kind as users and programs see it: a stable code, and a status.
#pragma once

#include <string_view>

#include "base/result.hpp"

namespace wick::query {

struct ErrorCode {
  std::string_view name;
  int http_status = 0;
  int exit_code = 0;
};

ErrorCode error_code(ErrorKind kind);

}  // namespace wick::query
