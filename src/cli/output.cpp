#include "cli/output.hpp"

#include <poll.h>
#include <unistd.h>

#include "base/log.hpp"
#include "render/json.hpp"

namespace wick::cli {

Result<> print(std::string_view text) {
  while (!text.empty()) {
    const ssize_t size = write(STDOUT_FILENO, text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(static_cast<size_t>(size));
    } else if (errno == EPIPE) {
      break;
    } else if (errno == EAGAIN) {
      // Another program that shares the pipe or terminal has made it non-blocking.
      pollfd ready{STDOUT_FILENO, POLLOUT, 0};
      poll(&ready, 1, -1);
    } else if (errno != EINTR) {
      return fail_errno("cannot write to standard output");
    }
  }
  return {};
}

int report_error(const Error& error, bool json) {
  const query::ErrorCode code = query::error_code(error.kind);
  if (json && print(render::json_error(error))) return code.exit_code;
  if (code.name == query::error_code(ErrorKind::Failed).name) {
    log::error("{}", error.message);
  } else {
    log::error("{} [{}]", error.message, code.name);
  }
  return code.exit_code;
}

}  // namespace wick::cli
