// The kernel's keys as keys of the agent's own tables.
#pragma once

#include <cstring>

#include "base/hash.hpp"
#include "wick/abi.h"

inline bool operator==(const wick_file_key& a, const wick_file_key& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

// The same inode, which has been rewritten or else only renamed, linked or given a new mode.
inline bool equal_but_for_ctime(wick_file_key a, const wick_file_key& b) {
  a.changed_ns = b.changed_ns;
  return a == b;
}

inline bool operator==(const wick_process_key& a, const wick_process_key& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}
