// Holds repeated work to one part in `parts` of the time, as a token bucket does. One thread.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.hpp"

namespace wick {

class Budget {
 public:
  // Idle time is saved up, for at most `burst` of work in one go.
  explicit Budget(int64_t parts, Duration burst = {}) : parts_(parts), saved_(burst * parts) {}

  // When all the work so far has been paid for, and more may begin.
  SteadyTime ready_at() const { return paid_until_; }

  // How much work is paid for in advance.
  Duration available(SteadyTime now) const {
    return (now - std::clamp(paid_until_, now - saved_, now)) / parts_;
  }

  void charge(SteadyTime began, Duration work) {
    paid_until_ = std::max(paid_until_, began - saved_) + work * parts_;
  }

 private:
  int64_t parts_;
  Duration saved_;
  SteadyTime paid_until_;
};

}  // namespace wick
