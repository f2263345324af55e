// Recoverable failures as values. An error's kind decides what its handler does with it.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>
#include <variant>

namespace wick {

enum class ErrorKind {
  Failed,          // anything without a policy of its own
  Invalid,         // a bad flag, parameter or file
  Gone,            // the process or file no longer exists
  Unavailable,     // the server may answer if asked again
  Rejected,        // the server will never accept this request
  NoData,          // a query matched no samples
  OutOfRetention,  // a query starts before the plan allows
  Unauthorized,    // a caller of the HTTP API lacks the token for a query
};

// Facts that a program can act on, as the JSON of an error gives them. The members are out of line
// because every TRY would otherwise hold a copy of them.
struct Details : std::map<std::string, std::variant<std::string, int64_t>> {
  Details();
  Details(std::initializer_list<value_type> facts);
  Details(const Details&);
  Details(Details&&) noexcept;
  Details& operator=(const Details&);
  Details& operator=(Details&&) noexcept;
  ~Details();
};

struct Error {
  ErrorKind kind = ErrorKind::Failed;
  std::string message;
  int system_code = 0;  // errno, where a system call failed
  Details details;
};

template <typename T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

template <typename... Args>
[[nodiscard]] Failure fail(ErrorKind kind, fmt::format_string<Args...> text, Args&&... args) {
  return Failure(Error{kind, fmt::format(text, std::forward<Args>(args)...)});
}

// "ACTION: strerror(code)". A missing file or process has the kind Gone.
[[nodiscard]] Failure system_failure(int code, std::string_view action);

// As system_failure, for the current errno.
template <typename... Args>
[[nodiscard]] Failure fail_errno(fmt::format_string<Args...> action, Args&&... args) {
  const int code = errno;
  return system_failure(code, fmt::format(action, std::forward<Args>(args)...));
}

// The same error, with "CONTEXT: " in front.
[[nodiscard]] Failure with_context(Error error, std::string_view context);

template <typename T>
T take_value(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace wick

// The value of a Result, or a return of its error from the enclosing function.
#define TRY(...) WICK_TRY_AS(WICK_TRY_NAME(__COUNTER__), __VA_ARGS__)
#define WICK_TRY_NAME(number) WICK_TRY_PASTE(number)
#define WICK_TRY_PASTE(number) tried_##number
#define WICK_TRY_AS(name, ...)                                      \
  ({                                                                \
    auto name = (__VA_ARGS__);                                      \
    if (!(name)) return ::wick::Failure(std::move((name).error())); \
    ::wick::take_value(std::move(name));                            \
  })
