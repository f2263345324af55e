// The two kinds of perf event that run Wick's BPF programs. On failure a descriptor is invalid and
// errno says why.
#pragma once

#include <cstdint>

#include "base/fd.hpp"

namespace wick::sampler {

// Debian's and Ubuntu's kernels demand CAP_SYS_ADMIN of perf_event_open.
bool timers_need_admin();

// It starts disabled. The kernel stops a timer that counts idle ticks once a CPU has slept through
// a few hundred, until that CPU is busy again. So such a timer misses brief work on a quiet host.
Fd open_cpu_timer(int cpu, int64_t period_ns, bool counts_idle);

// In one process, at an offset of an open file.
Fd open_process_uprobe(int64_t pid, int file, uint64_t offset);

}  // namespace wick::sampler
