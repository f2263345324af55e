// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Where Perl keeps its frames, and the roles that its walker gives them.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/chain.h"

struct wick_perl_layout {
  // PL_curcop and PL_curstackinfo: from the base or, if threaded, within the interpreter.
  __u64 statement;
  __u64 stack;
  struct wick_span loop;  // Perl_runops_standard
  struct wick_span debug_loop;
  __u32 is_threaded;
  __u32 stash_has_names;  // from 5.36 they follow its body, and before that its buckets
};

enum wick_perl_role { WICK_PERL_SUB, WICK_PERL_FILE, WICK_PERL_SORT_BLOCK };
