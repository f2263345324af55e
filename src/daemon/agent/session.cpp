#include "agent/session.hpp"

#include <malloc.h>
#include <poll.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/log.hpp"
#include "process/family.hpp"
#include "sampler/preflight.hpp"

namespace wick::agent {
namespace {

using namespace std::chrono_literals;

// While a window waits for a name or for the reporter.
constexpr Duration between_retries = 50ms;
// At the end, for the names of processes that have just started.
constexpr Duration last_wait = 1200ms;

Result<std::unique_ptr<Namer>> make_namer(const SessionOptions& options, const Helpers& helpers) {
  auto symbolizer =
      TRY(symbolize::NativeSymbolizer::create(helpers.sandbox, options.naming_budget));
  if (!options.debuginfod.urls.empty()) {
    symbolizer->fetch_with(TRY(debuginfod::Fetcher::create(options.debuginfod, helpers.sandbox)));
  }
  return std::make_unique<Namer>(std::move(symbolizer), options.sampler.period_ns());
}

}  // namespace

Session::Session(SessionOptions options, Helpers helpers, std::unique_ptr<Namer> namer,
                 std::optional<process::Child> child, StopSignals signals,
                 std::unique_ptr<Sampling> sampling)
    : options_(std::move(options)),
      helpers_(std::move(helpers)),
      first_namer_(std::move(namer)),
      child_(std::move(child)),
      signals_(std::move(signals)),
      sampling_(std::move(sampling)) {}

Result<Session> Session::prepare(SessionOptions options) {
  TRY(sampler::check_host(options.sampler));
  Helpers helpers{std::make_shared<sandbox::Sandbox>()};
  auto namer = TRY(make_namer(options, helpers));
  std::optional<process::Child> child;
  if (!options.command.empty()) {
    child = TRY(process::Child::fork_held(options.command));
    options.sampler.pids = {static_cast<uint32_t>(child->pid())};
    options.sampler.command = options.command;
    options.sampler.command_path = process::find_program(options.command.front());
  }
  StopSignals signals = TRY(StopSignals::block(options.reloads && !child));
  helpers.broker = TRY(sampler::PerfBroker::start(options.sampler));
  auto sampling =
      TRY(Sampling::load(options.sampler, options.discovery, options.interval, helpers));
  // The threads take turns, so with one arena each reuses what the last has freed.
  mallopt(M_ARENA_MAX, 1);
  return Session(std::move(options), std::move(helpers), std::move(namer), std::move(child),
                 std::move(signals), std::move(sampling));
}

Result<> Session::start() {
  sampling_->collector().windows().begin(SampleClock::now());
  TRY(sampling_->start());
  if (child_) TRY(child_->release());
  return {};
}

Result<> Session::run(WindowSink sink, Supervisor* supervisor) {
  Reporter reporter(std::move(first_namer_), std::move(sink));
  supervisor_ = supervisor;
  if (!sampling_->collector().windows().has_begun()) TRY(start());
  reporter_ = &reporter;
  upkeep_ = std::make_unique<Upkeep>(sampling_->sampler(), sampling_->collector(),
                                     *helpers_.sandbox, supervisor_);
  collect();
  sampling_->finish();
  report_losses(*sampling_);
  is_ending_ = true;
  const SteadyTime last_chance = steady_now() + last_wait;
  while (!pass_on_windows(steady_now() >= last_chance)) std::this_thread::sleep_for(10ms);
  reporter_ = nullptr;
  return {};
}

void Session::collect() {
  const SteadyTime end = options_.duration ? steady_now() + *options_.duration : SteadyTime::max();
  bool has_passed_all = true;
  while (!scope_has_ended()) {
    if (wants_reload_ && !handover_ && !reporter_->is_switching()) {
      wants_reload_ = false;
      supervisor_->on_reload();
      has_passed_all = pass_on_windows(false);
    }
    WindowQueue& windows = sampling_->collector().windows();
    windows.note_awake(SampleClock::now());
    const SteadyTime next_probe = sampling_->run_probes();
    const SteadyTime next_check = supervisor_ != nullptr ? supervisor_->on_wake() : end;
    // A recording's windows end up as one, so its last simply grows while the reporter is busy.
    const auto may_close = [this] {
      return !options_.sampler.is_recording || reporter_->has_room();
    };
    Duration pause = may_close() ? windows.open().end - SampleClock::now() : between_retries;
    if (!has_passed_all || wants_reload_) pause = std::min(pause, between_retries);
    wait_until(std::min({end, steady_now() + pause, upkeep_->deadline(), next_probe, next_check}));

    const SampleTime sampled_until = sampling_->catch_up();
    const SteadyTime now = steady_now();
    const bool signalled = take_signal();
    if (now >= end || (signalled && !child_)) return;

    const bool is_due = sampled_until >= windows.open().end && may_close();
    // After a signal the command decides when to end, and may be killed along with Wick first.
    const bool is_early = (signalled || sampling_->collector().is_full()) && reporter_->has_room();
    if (is_due && now < upkeep_->deadline()) sampling_->sampler().follow_cpus();
    upkeep_->run(now, is_due || is_early);
    if (is_due || is_early) {
      sampling_->close_windows(sampled_until, is_early);
      report_losses(*sampling_);
    }
    has_passed_all = pass_on_windows(false);
  }
}

Result<> Session::reload(SessionOptions options, std::function<void()> between) {
  if (child_) return fail(ErrorKind::Invalid, "an agent that runs a command cannot reload");
  TRY(sampler::check_host(options.sampler));
  sampling_->catch_up();
  Handover handover{.namer = TRY(make_namer(options, helpers_)), .between = std::move(between)};
  if (sampling_->can_adopt(options.sampler, options.discovery)) {
    handover.at =
        TRY(sampling_->reconfigure(options.sampler.rate, options.discovery, options.interval));
  } else {
    auto next = TRY(Sampling::load(options.sampler, options.discovery, options.interval, helpers_));
    sampling_->catch_up();
    TRY(next->start());
    handover.at = next->take_over_from(*sampling_);
    report_losses(*sampling_);
    handover.replaced = std::exchange(sampling_, std::move(next));
    upkeep_ = std::make_unique<Upkeep>(sampling_->sampler(), sampling_->collector(),
                                       *helpers_.sandbox, supervisor_);
  }
  handover_ = std::move(handover);
  options_ = std::move(options);
  return {};
}

// Returns whether no closed window is left.
bool Session::pass_on_windows(bool is_last_chance) {
  if (handover_) {
    Sampling& old = handover_->replaced ? *handover_->replaced : *sampling_;
    if (!pass_on(old, handover_->at, is_last_chance)) return false;
    Handover done = *std::exchange(handover_, std::nullopt);
    reporter_->switch_to(std::move(done.namer), [replaced = std::move(done.replaced),
                                                 between = std::move(done.between)]() mutable {
      // Here, because the kernel can take seconds to remove its probes.
      replaced.reset();
      between();
    });
  }
  return pass_on(*sampling_, SampleTime::max(), is_last_chance);
}

bool Session::pass_on(Sampling& sampling, SampleTime before, bool is_last_chance) {
  while (true) {
    const HeldWindow* oldest = sampling.collector().windows().oldest_closed();
    if (oldest == nullptr || oldest->start >= before) return true;
    if (!is_ending_ && !reporter_->has_room()) return false;
    if (sampling.sampler().holds_sample_before(oldest->end)) return false;
    auto window = sampling.collector().take_window(!is_last_chance);
    if (!window) return false;
    reporter_->submit(std::move(*window));
  }
}

void Session::wait_until(SteadyTime deadline) {
  const sampler::ProcessScope* scope = sampling_->sampler().scope();
  const int ending = child_ ? child_->exit_watch().get() : scope ? scope->exit_watch() : -1;
  std::array<pollfd, 3> events = {{{sampling_->sampler().wake_fd(), POLLIN, 0},
                                   {signals_.fd(), POLLIN, 0},
                                   {ending, POLLIN, 0}}};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_now());
  poll(events.data(), events.size(), static_cast<int>(std::max(wait, 0ms).count()));
}

bool Session::scope_has_ended() {
  if (child_) return process::has_exited(child_->exit_watch());
  sampler::ProcessScope* scope = sampling_->sampler().scope();
  if (scope == nullptr || scope->has_members()) return false;
  log::info("every process in scope has ended");
  return true;
}

bool Session::take_signal() {
  const auto signal = signals_.take();
  if (signal && signal->asks_reload) {
    wants_reload_ = supervisor_ != nullptr;
    return false;
  }
  // Whoever stops Wick means the command that it runs for them.
  if (signal && child_ && !signal->from_terminal) kill(child_->pid(), signal->number);
  return signal.has_value();
}

void Session::report_losses(Sampling& sampling) {
  if (supervisor_ != nullptr) {
    status::Degradation more = reporter_->take_degradation();
    more.evicted_tables = sampling.take_evicted_tables();
    supervisor_->on_degradation(more);
  }
  const uint64_t lost = sampling.take_losses();
  if (lost == 0) return;
  if (supervisor_ != nullptr) supervisor_->on_lost_samples(lost);
  log::warning(
      "{} samples were lost because Wick could not keep up; give it more CPU or lower --rate",
      lost);
}

int Session::wait_for_command() {
  if (!child_) return 0;
  if (!process::has_exited(child_->exit_watch())) {
    log::info("sampling is over; waiting for the command (pid {}) to end", child_->pid());
  }
  while (!process::has_exited(child_->exit_watch())) {
    std::array<pollfd, 2> events = {
        {{signals_.fd(), POLLIN, 0}, {child_->exit_watch().get(), POLLIN, 0}}};
    poll(events.data(), events.size(), -1);
    take_signal();
  }
  return child_->wait();
}

}  // namespace wick::agent
