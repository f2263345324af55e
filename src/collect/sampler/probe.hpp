// Whatever yields samples other than the CPU timer. It gives them to the sink with their type and
// value. The collector's thread.
#pragma once

#include "sampler/turn.hpp"

namespace wick::sampler {

class Probe {
 public:
  virtual ~Probe() = default;

  // These four begin a turn. A command has been forked by the time of start(), but has not yet
  // called exec. A census that fails then stops Wick from starting.
  [[nodiscard]] virtual Result<> start(Turn& /*turn*/) { return {}; }
  // After each drain.
  virtual void on_wake(Turn& /*turn*/) {}
  // The time to give levels and gaps.
  virtual void close_window(Turn& /*turn*/) {}
  // The last window closes after this.
  virtual void stop(Turn& /*turn*/) {}

  // The latest time for the next call of on_wake().
  virtual SteadyTime next_wake() const { return SteadyTime::max(); }

  // The rest are called by a drain, which may come between the steps of a turn.
  virtual void on_process(const ProcessInfo& /*process*/) {}
  virtual void on_cpu_sample(const wick_sample_record& /*record*/, const RawSample& /*sample*/) {}
  virtual void on_quota(const wick_quota_record& /*record*/, Sink& /*sink*/) {}
  // A sample from this probe's BPF object, finished and with a runtime's frames named.
  virtual void on_stack(const wick_sample_record& /*record*/, const RawSample& /*sample*/,
                        Sink& /*sink*/) {}
  // A record of its own kind from that object.
  virtual void on_record(const wick_header& /*record*/, Sink& /*sink*/) {}
};

}  // namespace wick::sampler
