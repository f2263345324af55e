// Whatever yields samples other than the CPU timer. It gives them to the sink with their type and
// value. The collector's thread.
#pragma once

#include "sampler/sink.hpp"

namespace wick::sampler {

class Probe {
 public:
  virtual ~Probe() = default;

  // These four may drain the ring buffer or take a census. A command has been forked by the time of
  // start(), but has not yet called exec.
  [[nodiscard]] virtual Result<> start(Sink& /*sink*/) { return {}; }
  // After each drain. Returns the latest time for the next call.
  virtual SteadyTime on_wake(Sink& /*sink*/) { return SteadyTime::max(); }
  // The time to give levels and gaps.
  virtual void close_window(Sink& /*sink*/) {}
  // The last window closes after this.
  virtual void stop(Sink& /*sink*/) {}

  // The rest are called during a drain, and may do neither.
  virtual void on_process(const ProcessInfo& /*process*/) {}
  virtual void on_cpu_sample(const wick_sample_record& /*record*/, const RawSample& /*sample*/) {}
  // A sample from this probe's BPF object, finished and with a runtime's frames named.
  virtual void on_stack(const wick_sample_record& /*record*/, const RawSample& /*sample*/,
                        Sink& /*sink*/) {}
  // A record of its own kind from that object.
  virtual void on_record(const wick_header& /*record*/, Sink& /*sink*/) {}
};

}  // namespace wick::sampler
