// The command after `--`. It is forked first and held, so that it is in scope before it runs.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::process {

// The file that execvp would run for this name, or empty.
std::string find_program(const std::string& name);

class Child {
 public:
  // Call this before any thread exists, and before signals are blocked or limits raised. If the
  // result is destroyed while still held, the command never runs.
  [[nodiscard]] static Result<Child> fork_held(const std::vector<std::string>& command);

  pid_t pid() const { return pid_; }

  // Readable once the command has ended.
  const Fd& exit_watch() const { return exit_watch_; }

  // Fails if the command cannot be executed.
  [[nodiscard]] Result<> release();

  // Waits, and gives the status as a shell would: 128 plus the number of a fatal signal.
  int wait() const;

 private:
  Child(pid_t pid, Fd gate, std::string name);

  pid_t pid_;
  Fd gate_;
  Fd exit_watch_;
  std::string name_;
};

}  // namespace wick::process
