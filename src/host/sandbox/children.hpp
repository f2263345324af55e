// What runs in the child processes. A launcher is a small copy of the agent from before it held
// anything of value; it only forks and ends helpers of one role, and has no more rights than they.
// A helper runs one job after another. A parser has 2 s of CPU time for each.
#pragma once

#include <sys/types.h>

#include <array>

#include "base/result.hpp"
#include "sandbox/confinement.hpp"

namespace wick::sandbox {

// With a socket, and perhaps a file of the helper's own, it starts one and is answered with its
// pid. With none it ends one.
struct Order {
  int64_t pid_to_end = 0;
  uint64_t data_bytes = 0;
  int64_t idle_seconds = 0;  // after which it ends by itself; 0: never
  std::array<char, 16> name{};
};

// Where a helper finds that file.
constexpr int own_file_descriptor = kept_descriptor + 1;

// The launcher sends an empty message once it is ready. It exits when the other end of `socket`
// closes, and its helpers with it.
[[nodiscard]] Result<pid_t> fork_launcher(Role role, int socket);

// Replaces a launcher that was killed. By then the agent has threads, secrets and BPF maps, so it
// runs its own executable again, which costs more memory than a fork.
[[nodiscard]] Result<pid_t> spawn_launcher(Role role, int socket);

}  // namespace wick::sandbox
