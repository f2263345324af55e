// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
#pragma once

#include "wick/arch.h"

#if WICK_ARM64
#include "arch/arm64.h"
#else
#include "arch/x86_64.h"
#endif
