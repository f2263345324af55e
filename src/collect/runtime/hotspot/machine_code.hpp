// The processor's part of what the agent reads from a JVM.
#pragma once

#include "wick/arch.h"

#if WICK_ARM64
#include "runtime/hotspot/arm64/machine_code.hpp"
#else
#include "runtime/hotspot/x86_64/machine_code.hpp"
#endif
