// Tells whether a JVM may have unloaded classes since some moment, and so have given their memory
// to others. It goes by a counter in the JVM's performance data, of which it reads at most 1 MiB.
// With -XX:-UsePerfData it goes by the count of full collections, which misses G1's concurrent
// cycles.
#pragma once

#include "base/time.hpp"
#include "runtime/hotspot/vm.hpp"

namespace wick::runtime::hotspot {

class Unloading {
 public:
  bool may_have_happened(const Memory& memory, const Vm& vm, SteadyTime since);

 private:
  uint64_t counter_ = 0;  // its address, once found
  uint32_t count_ = 0;
  SteadyTime changed_by_ = SteadyTime::min();
};

}  // namespace wick::runtime::hotspot
