// The agent's handle on the process that parses files. One thread at a time.
#pragma once

#include <sys/types.h>

#include <vector>

#include "debuginfo/namer.hpp"
#include "symbolize/channel.hpp"

namespace wick::symbolize {

class Worker {
 public:
  static constexpr uint64_t max_allowance = 256 << 20;

  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { end_launcher(); }

  // Forks the launcher. Call it once, while the program has one thread.
  [[nodiscard]] Result<> prepare();

  // Starts a worker process unless one is ready. A failure here is no file's fault.
  [[nodiscard]] Result<> start(SteadyTime deadline);

  // As Namer::answer. Unavailable means that the deadline passed. Any failure ends the process.
  [[nodiscard]] Result<std::vector<debuginfo::Answer>> ask(const debuginfo::Question& question,
                                                           SteadyTime deadline);

  // How much data a worker may have. A running one that may have more is ended.
  void allow(uint64_t bytes);

  // Ends the worker process, which gives all its memory back.
  void stop();

 private:
  Result<> start_launcher(Result<pid_t> (*launch)(int), SteadyTime deadline);
  void end_launcher();

  pid_t launcher_pid_ = 0;
  Fd launcher_;
  Fd worker_;
  uint64_t allowance_ = max_allowance;
};

}  // namespace wick::symbolize
