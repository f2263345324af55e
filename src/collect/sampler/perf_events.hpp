// The two kinds of perf event that run Wick's BPF programs. On failure a descriptor is invalid and
// errno says why.
#pragma once

#include <cstdint>

#include "base/fd.hpp"

namespace wick::sampler {

// Debian's and Ubuntu's kernels demand CAP_SYS_ADMIN of perf_event_open.
bool timers_need_admin();

// It starts disabled.
Fd open_cpu_timer(int cpu, int64_t period_ns);

// In one process, at an offset of an open file.
Fd open_process_uprobe(int64_t pid, int file, uint64_t offset);

}  // namespace wick::sampler
