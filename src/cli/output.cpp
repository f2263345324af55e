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

int report_problem(const query::Problem& problem, bool json) {
  const query::ErrorCode code = problem.code();
  if (json && print(render::json_problem(problem))) return code.exit_code;
  if (code.name == query::error_code(ErrorKind::Failed).name) {
    log::error("{}", problem.error.message);
  } else {
    log::error("{} [{}]", problem.error.message, code.name);
  }
  return code.exit_code;
}

}  // namespace wick::cli
