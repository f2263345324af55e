// An error as users and programs see it: a stable code, a status, and facts to act on.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "base/result.hpp"

namespace wick::query {

struct ErrorCode {
  std::string_view name;
  int http_status = 0;
  int exit_code = 0;
};

ErrorCode error_code(ErrorKind kind);

using Details = std::map<std::string, std::variant<std::string, int64_t>>;

struct Problem {
  // Implicit, so that TRY works on a Result inside a function that returns an Answer.
  Problem(Error cause, Details facts = {}) : error(std::move(cause)), details(std::move(facts)) {}

  Error error;
  Details details;
};

template <typename T>
using Answer = tl::expected<T, Problem>;

}  // namespace wick::query
