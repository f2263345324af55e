// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// V8's registers and machine code on this processor. Compiled as BPF C and as C++.
#pragma once

#include "wick/arch.h"

#define WICK_V8_PAGE_BYTES 4096
#define WICK_V8_CODE_ALIGNMENT 32
#define WICK_V8_DEOPTIMIZATION_EXIT_BYTES 4

#if WICK_ARM64
#include "runtime/v8/arm64/code.h"
#else
#include "runtime/v8/x86_64/code.h"
#endif
