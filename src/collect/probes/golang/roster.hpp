// Tells a program that began while Wick watched from one that was running before, or that has only
// moved into the scope. One thread. Holds an entry for each process of the last census.
#pragma once

#include <span>
#include <unordered_map>

#include "base/time.hpp"
#include "sampler/keys.hpp"

namespace wick::golang {

class Roster {
 public:
  // Whether it was started, or called exec, since the last census or just before it.
  bool is_new(const wick_process_key& process) const;

  // `began` is a time before the census listed anything.
  void update(std::span<const wick_process_key> processes, SteadyTime began);

 private:
  struct Listed {
    wick_process_key key;
    // A program that a census found half loaded is only recognised by the next.
    bool was_new;
  };

  bool is_unlisted_and_new(const wick_process_key& process) const;

  std::unordered_map<uint32_t, Listed> listed_;  // by pid
  SteadyTime last_census_ = SteadyTime::max();
};

}  // namespace wick::golang
