// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Selects the facts about the processor that the walker needs. BPF and the tests name theirs.
#pragma once

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#include "wick/arch/arm64.h"
#elif defined(__TARGET_ARCH_x86) || defined(__x86_64__)
#include "wick/arch/x86_64.h"
#else
#error "Wick runs on x86-64 and arm64 only"
#endif
