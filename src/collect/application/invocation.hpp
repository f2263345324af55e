// How a process was started, from /proc. Reads 256 KiB each of its arguments and variables, and
// keeps neither. The collector's thread.
#pragma once

#include "application/launch.hpp"
#include "sandbox/reader.hpp"

namespace wick::application {

// From /proc/PID/stat.
struct ProcessStart {
  uint32_t pid = 0;
  uint32_t parent = 0;
  uint64_t ticks = 0;       // since boot, at its fork
  bool is_fork = false;     // it has not called exec since
  bool has_reaped = false;  // a child, as a shell does before it calls exec
  // Addresses, which a fork keeps and an exec changes.
  uint64_t stack = 0;
  uint64_t heap = 0;
  uint64_t arguments_end = 0;

  bool has_program_of(const ProcessStart& other) const {
    return stack == other.stack && heap == other.heap;
  }
  int64_t wall_ns() const;
};

// `tid` is one of its threads, in case the first has ended. Nothing if it has no program.
std::optional<ProcessStart> read_start(uint32_t pid, uint32_t tid);

// If the process has written a title over its arguments, they are taken from the copy that the
// runtime made, in the first 16 MiB of its heap.
Invocation read_invocation(uint32_t tid, const ProcessStart& start, sandbox::Reader& reader);

}  // namespace wick::application
