// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What BEAM's walkers know and emit. Compiled as BPF C and as C++.
#pragma once

#include "runtime/chain.h"

// The same in OTP 25 to 29. The walker checks each against what it finds there.
#define WICK_BEAM_SCHEDULER_PROCESS 168  // ErtsSchedulerData.current_process
#define WICK_BEAM_PROCESS_HEAP_TOP 80    // htop, and then stop

// The frame walker emits one runtime frame, for the JIT's code at which the native stack ends. It
// has that address, as has each WICK_CHAIN_FRAME.
