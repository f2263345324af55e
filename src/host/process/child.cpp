#include "process/child.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/text.hpp"
#include "process/family.hpp"

namespace wick::process {
namespace {

[[noreturn]] void run_when_released(int gate, char* const* arguments) {
  char go = 0;
  if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1) _exit(1);
  execvp(arguments[0], arguments);
  const int error = errno;
  send(gate, &error, sizeof error, MSG_NOSIGNAL);
  _exit(1);
}

}  // namespace

std::string find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* folders = getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "/bin:/usr/bin", ':')) {
    std::string path = fmt::format("{}/{}", folder.empty() ? "." : folder, name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

Child::Child(pid_t pid, Fd gate, std::string name)
    : pid_(pid), gate_(std::move(gate)), exit_watch_(watch_for_exit(pid)), name_(std::move(name)) {}

Result<Child> Child::fork_held(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot start {}", command.front());
  }
  Fd ours(ends[0]);
  const Fd theirs(ends[1]);
  // An inherited SIG_IGN would discard the exit status.
  signal(SIGCHLD, SIG_DFL);
  const pid_t pid = fork();
  if (pid < 0) return fail_errno("cannot start {}", command.front());
  if (pid == 0) {
    ours.reset();
    run_when_released(theirs.get(), arguments.data());
  }
  Child child(pid, std::move(ours), command.front());
  if (!child.exit_watch_) return fail_errno("cannot watch {}", command.front());
  return child;
}

Result<> Child::release() {
  const Fd gate = std::move(gate_);
  send(gate.get(), "g", 1, MSG_NOSIGNAL);
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(gate.get(), &error, sizeof error)) <= 0) return {};
  wait();
  Error failure = system_failure(error, "cannot run " + name_).value();
  failure.kind = ErrorKind::Invalid;
  return Failure(std::move(failure));
}

int Child::wait() const {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0)) < 0) return 1;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace wick::process
