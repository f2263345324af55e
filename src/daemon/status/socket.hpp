// STATE_DIR/status.sock, on which the agent gives its report to whoever may read history.
// Nothing is read from a caller. A thread of its own answers, so a stuck agent can still say so; it
// sleeps until someone connects, and serves at most 20 callers a second.
//
// Where that file cannot be made, an abstract socket named after the directory takes its place. It
// has no permissions, so both ends check the other's user.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::status {

class StatusSocket {
 public:
  using Answer = std::function<std::string()>;

  // Replaces the socket of an agent that was killed.
  [[nodiscard]] static Result<std::unique_ptr<StatusSocket>> open(const std::string& state_dir,
                                                                  Answer answer);
  ~StatusSocket();

  // False once someone has removed it, or once the directory could hold it after all.
  bool is_in_place() const;

 private:
  StatusSocket() = default;

  Result<> bind_file();
  void serve(const Answer& answer) const;

  std::string state_dir_;
  std::string path_;
  Fd node_;  // none if abstract; held so that its inode number is not reused
  Fd listener_;
  Fd stop_;
  std::thread thread_;
};

// The id, in this PID namespace, of the agent that answers there.
[[nodiscard]] Result<pid_t> find_agent(const std::string& state_dir);

// At most 8 MiB, within 5 s. Gone if no agent runs there.
[[nodiscard]] Result<std::string> ask_agent(const std::string& state_dir);

}  // namespace wick::status
