#include "base/result.hpp"

#include <system_error>

namespace wick {

Details::Details() = default;
Details::Details(std::initializer_list<value_type> facts) : map(facts) {}
Details::Details(const Details&) = default;
Details::Details(Details&&) noexcept = default;
Details& Details::operator=(const Details&) = default;
Details& Details::operator=(Details&&) noexcept = default;
Details::~Details() = default;

Failure system_failure(int code, std::string_view action) {
  const bool gone = code == ENOENT || code == ESRCH;
  return Failure(Error{gone ? ErrorKind::Gone : ErrorKind::Failed,
                       fmt::format("{}: {}", action, std::generic_category().message(code)), code});
}

Failure with_context(Error error, std::string_view context) {
  error.message = fmt::format("{}: {}", context, error.message);
  return Failure(std::move(error));
}

}  // namespace wick
