// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What .NET's walker knows and emits. Compiled as BPF C and as C++.
#pragma once

#include "runtime/layout.h"

// When a long loop is compiled anew, the new code's frame lies below the old one's and takes over
// its saved frame pointer. So the old frame's caller is found only by its size.
struct wick_dotnet_replaced {
  __u64 pc;  // where the old code called the new
  __u64 bytes;
};
#define WICK_DOTNET_REPLACED 14

struct wick_dotnet_layout {
  struct wick_dotnet_replaced replaced[WICK_DOTNET_REPLACED];
};

// A small method keeps no frame pointer, and neither has one that is starting or returning, so
// following those would skip its caller. Only the agent can tell which a frame is. So the walker
// puts the likely places of the return address before each frame that has no rule.
//
// That is a runtime frame with the address, and the stack's words 1, 3 and 5. An interrupted one
// has two more such frames, with the address 0: words 0, 2 and 4, and then 6, 7 and 8.
#define WICK_DOTNET_STACK_WORDS 9
