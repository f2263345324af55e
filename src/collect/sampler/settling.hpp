// Decides whether a process's new functions must wake the agent. Reading a name at once saves it
// from an exit or from the runtime's collector, but a wake-up costs more than all else in a sample.
// A process that has run for a while and lost hardly any names can wait for the next round.
#pragma once

#include "base/time.hpp"

namespace wick::sampler {

class Settling {
 public:
  // Counts a sample, and returns whether the process is settled.
  bool after_sample(bool lost_a_name, SteadyTime now) {
    if (samples_++ == 0) since_ = now;
    losses_ += lost_a_name ? 1 : 0;
    const bool loses_names = losses_ > 1 + samples_ / 100;
    if (loses_names || now - since_ >= trial) {
      is_settled_ = !loses_names;
      samples_ = losses_ = 0;
    }
    return is_settled_;
  }

 private:
  static constexpr Duration trial = std::chrono::seconds(30);

  SteadyTime since_;
  uint32_t samples_ = 0;
  uint32_t losses_ = 0;
  bool is_settled_ = false;
};

}  // namespace wick::sampler
