// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// What agents that share timers agree on. They may be of different releases, so a change here
// needs a new name for the program wick_relay_1.
#pragma once

#include <linux/types.h>

// The kernel numbers namespaces and entries of /proc from here, and reuses the lowest free number.
#define WICK_FIRST_NAMESPACE 0xf0000000U
#define WICK_RELAY_SEATS 32768

// In an agent's own array of programs, which the kernel empties when the agent ends.
enum wick_own_slot { WICK_OWN_SAMPLER, WICK_OWN_ALIVE, WICK_OWN_SLOTS };

struct wick_relay_terms {
  __u64 period_ns;
  __u32 level;  // of the members' PID namespaces, so that none lies within another
  // The timers hold the relay. If it held their map in turn, they would never end.
  __u32 timers_map_id;
};
