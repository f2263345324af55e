// How long to wait before asking again. Plain data.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include "base/time.hpp"

namespace wick::delivery {

struct Backoff {
  Duration first = std::chrono::milliseconds(500);
  Duration longest = std::chrono::seconds(30);
  // Between tries of what only a change on the server will let in.
  Duration probe = std::chrono::minutes(1);
  // How long the server may go on with a push that has lost its client.
  Duration settle = std::chrono::seconds(5);
  // How long dual storage usually hides its tenant's oldest push: until it is compacted, and then
  // up to a minute.
  Duration hidden = std::chrono::minutes(2);
  // How long a push in doubt waits for queries to work, before it is sent unchecked.
  Duration patience = std::chrono::minutes(5);

  // Doubles with each failure. Up to half is taken off, so that a fleet does not return in step.
  Duration after(uint32_t failures, std::minstd_rand& random) const {
    Duration wait = first;
    for (uint32_t i = 1; i < failures && wait < longest; ++i) wait *= 2;
    const int64_t full = std::min(wait, longest).count();
    return Duration(std::uniform_int_distribution<int64_t>(full / 2, full)(random));
  }
};

}  // namespace wick::delivery
