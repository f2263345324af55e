// An error as users and programs see it: a stable code, a status, and facts to act on.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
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
  std::optional<ErrorCode> own_code;  // for what only the HTTP API can answer

  ErrorCode code() const { return own_code.value_or(error_code(error.kind)); }
};

tl::unexpected<Problem> unauthorized(std::string message);

template <typename T>
using Answer = tl::expected<T, Problem>;

template <typename T>
T take_answer(Answer<T>&& answer) {
  if constexpr (!std::is_void_v<T>) return std::move(*answer);
}

}  // namespace wick::query

// As TRY, for an Answer, whose details TRY would drop.
#define ASK(...) WICK_ASK_AS(WICK_TRY_NAME(__COUNTER__), __VA_ARGS__)
#define WICK_ASK_AS(name, ...)                                       \
  ({                                                                 \
    auto name = (__VA_ARGS__);                                       \
    if (!(name)) return ::tl::unexpected(std::move((name).error())); \
    ::wick::query::take_answer(std::move(name));                     \
  })
