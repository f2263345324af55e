// The two child processes. The launcher is a small copy of the agent from before it held anything
// of value; it only forks and ends workers. A worker answers questions about files.
#pragma once

#include <sys/types.h>

#include "base/result.hpp"

namespace wick::symbolize {

// Each message to the launcher ends the current worker. If the message carries a socket, a new
// worker serves it: a second descriptor is its scratch file, and the bytes say how much memory it
// may use. Both kinds of child send an empty message once they are ready.
// The launcher exits, with its worker, when the other end of `socket` closes.
[[nodiscard]] Result<pid_t> fork_launcher(int socket);

// Replaces a launcher that was killed. By then the agent has threads, secrets and BPF maps, so it
// runs its own executable again, which costs more memory than a fork.
[[nodiscard]] Result<pid_t> spawn_launcher(int socket);

}  // namespace wick::symbolize
