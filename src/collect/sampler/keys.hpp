// The kernel's keys as keys of the agent's own tables.
#pragma once

#include <cstring>

#include "base/hash.hpp"
#include "wick/abi.h"

inline bool operator==(const wick_file_key& a, const wick_file_key& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

inline bool operator==(const wick_process_key& a, const wick_process_key& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}
