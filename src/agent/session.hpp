// One run of the sampler, from loading it to the last window: what `wick agent` and `wick record`
// share. The thread that calls run() is the collector.
#pragma once

#include "agent/collector.hpp"
#include "agent/probes.hpp"
#include "agent/reporter.hpp"
#include "agent/stop_signals.hpp"
#include "agent/supervisor.hpp"
#include "process/child.hpp"

namespace wick::agent {

struct SessionOptions {
  sampler::Options sampler;
  std::vector<std::string> command;  // if not empty, it is started and is the scope
  discovery::Options discovery;
  debuginfod::Options debuginfod;
  Duration interval = std::chrono::seconds(15);
  std::optional<Duration> duration;
  Duration naming_budget = std::chrono::seconds(5);  // for each window
  bool reloads = false;  // on SIGHUP, unless there is a command to pass it to
};

class Session {
 public:
  // Does all that is likely to fail, and does not start the command. Prepare the first session
  // before any thread exists. During a reload, two exist for a moment.
  [[nodiscard]] static Result<Session> prepare(SessionOptions options);

  // Starts the timers and the command, which run() otherwise does. Samples wait in the kernel.
  [[nodiscard]] Result<> start();

  // Samples until the duration is over, the command or the whole scope has ended, or a signal says
  // stop. `sink` runs on another thread and has had the last window when this returns. Call once.
  [[nodiscard]] Result<> run(WindowSink sink, Supervisor* supervisor = nullptr);

  // The command's exit status, once it has one; 0 without a command.
  int wait_for_command();

 private:
  Session(SessionOptions options, std::unique_ptr<symbolize::NativeSymbolizer> symbolizer,
          std::optional<process::Child> child, StopSignals signals,
          std::unique_ptr<sampler::Sampler> sampler, Probes probes);

  void collect(Reporter& reporter);
  void close_window(Reporter& reporter);
  void wait_until(SteadyTime deadline);
  bool scope_has_ended();
  bool take_signal();
  void report_losses();

  SessionOptions options_;
  std::unique_ptr<symbolize::NativeSymbolizer> symbolizer_;
  std::optional<process::Child> child_;
  StopSignals signals_;
  std::unique_ptr<sampler::Sampler> sampler_;
  Probes probes_;
  std::unique_ptr<Collector> collector_;
  Supervisor* supervisor_ = nullptr;
  uint64_t reported_losses_ = 0;
};

}  // namespace wick::agent
