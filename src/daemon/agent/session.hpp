// One run of the sampler, from loading it to the last window: what `wick agent` and `wick record`
// share. The thread that calls run() is the collector.
#pragma once

#include "agent/reporter.hpp"
#include "agent/sampling.hpp"
#include "agent/supervisor.hpp"
#include "agent/upkeep.hpp"
#include "base/stop_signals.hpp"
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
  // Does all that is likely to fail, and does not start the command. Call it before any thread
  // exists.
  [[nodiscard]] static Result<Session> prepare(SessionOptions options);

  // Starts the timers and the command, which run() otherwise does. Samples wait in the kernel.
  [[nodiscard]] Result<> start();

  // Samples until the duration is over, the command or the whole scope has ended, or a signal says
  // stop. `sink` runs on another thread and has had the last window when this returns. Call once.
  [[nodiscard]] Result<> run(WindowSink sink, Supervisor* supervisor = nullptr);

  // From Supervisor::on_reload. A failure changes nothing. `between` runs on the sink's thread,
  // after the last window of the old options and before the first of the new.
  [[nodiscard]] Result<> reload(SessionOptions options, std::function<void()> between);

  // The command's exit status, once it has one; 0 without a command.
  int wait_for_command();

 private:
  // A reload whose old windows have not all gone to the reporter.
  struct Handover {
    SampleTime at;
    std::unique_ptr<Namer> namer;
    std::function<void()> between;
    std::shared_ptr<Sampling> replaced;
  };

  Session(SessionOptions options, Helpers helpers, std::unique_ptr<Namer> namer,
          std::optional<process::Child> child, StopSignals signals,
          std::unique_ptr<Sampling> sampling);

  void collect();
  bool pass_on_windows(bool is_last_chance);
  bool pass_on(Sampling& sampling, SampleTime before, bool is_last_chance);
  void wait_until(SteadyTime deadline);
  bool scope_has_ended();
  bool take_signal();
  void report_losses(Sampling& sampling);

  SessionOptions options_;
  Helpers helpers_;
  std::unique_ptr<Namer> first_namer_;
  std::optional<process::Child> child_;
  StopSignals signals_;
  std::unique_ptr<Sampling> sampling_;
  std::unique_ptr<Upkeep> upkeep_;
  std::optional<Handover> handover_;
  bool wants_reload_ = false;
  bool is_ending_ = false;
  Supervisor* supervisor_ = nullptr;  // these two while run() lasts
  Reporter* reporter_ = nullptr;
};

}  // namespace wick::agent
