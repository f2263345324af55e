// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where PHP keeps its frames. Compiled as BPF C and as C++.
#pragma once

#include "runtime/chain.h"

struct wick_php_layout {
  __u64 globals;  // from the base to executor_globals or, if threaded, to executor_globals_offset
  struct wick_span loop;  // execute_ex
  struct wick_span cold_loop;
  __u32 dispatch;  // where the loop jumps to a handler; 0 if it calls them
  __u32 is_threaded;
  __u32 globals_frame;  // current_execute_data
  __u32 function_file;  // in zend_op_array. Its first and last lines follow.
};
