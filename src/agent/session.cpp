#include "agent/session.hpp"

#include <malloc.h>
#include <poll.h>

#include <array>
#include <csignal>

#include "agent/own_memory.hpp"
#include "agent/upkeep.hpp"
#include "base/log.hpp"
#include "process/family.hpp"
#include "sampler/preflight.hpp"

namespace wick::agent {
namespace {

using namespace std::chrono_literals;

// Wall time includes the CPU's, and a running thread's stack comes from its last sample.
constexpr TypeSet types_from_timer = {ProfileType::Cpu, ProfileType::Wall, ProfileType::Threads};

}  // namespace

Session::Session(SessionOptions options, std::unique_ptr<symbolize::NativeSymbolizer> symbolizer,
                 std::optional<process::Child> child, StopSignals signals,
                 std::unique_ptr<sampler::Sampler> sampler, Probes probes)
    : options_(std::move(options)),
      symbolizer_(std::move(symbolizer)),
      child_(std::move(child)),
      signals_(std::move(signals)),
      sampler_(std::move(sampler)),
      probes_(std::move(probes)) {}

Result<Session> Session::prepare(SessionOptions options) {
  TRY(sampler::check_host(options.sampler));
  auto symbolizer = TRY(symbolize::NativeSymbolizer::create(options.naming_budget));
  if (!options.debuginfod.urls.empty()) {
    symbolizer->fetch_with(TRY(debuginfod::Fetcher::create(options.debuginfod)));
  }
  std::optional<process::Child> child;
  if (!options.command.empty()) {
    child = TRY(process::Child::fork_held(options.command));
    options.sampler.pids = {static_cast<uint32_t>(child->pid())};
    options.sampler.command_path = process::find_program(options.command.front());
  }
  StopSignals signals = TRY(StopSignals::block(options.reloads && !child));
  auto sampler = TRY(sampler::Sampler::create(options.sampler));
  Probes probes = TRY(Probes::create(*sampler));
  TRY(sampler::TimerOpener::shed_admin());
  // Loading parsed the kernel's BTF, which is several times the agent's own heap.
  release_idle_memory();
  // The threads take turns, so with one arena each reuses what the last has freed.
  mallopt(M_ARENA_MAX, 1);
  return Session(std::move(options), std::move(symbolizer), std::move(child), std::move(signals),
                 std::move(sampler), std::move(probes));
}

Result<> Session::start() {
  collector_ = std::make_unique<Collector>(
      *sampler_, Labeller(options_.discovery, options_.sampler.period_ns()));
  collector_->set_detail(MemoryCeiling(options_.sampler.memory_limit).detail());
  if (options_.sampler.types.has_any(types_from_timer)) TRY(sampler_->start());
  TRY(probes_.start(*sampler_, *collector_));
  if (child_) TRY(child_->release());
  return {};
}

Result<> Session::run(WindowSink sink, Supervisor* supervisor) {
  supervisor_ = supervisor;
  Reporter reporter(Namer(std::move(symbolizer_), options_.sampler.period_ns()), std::move(sink));
  if (!collector_) TRY(start());
  collect(reporter);
  sampler_->stop();
  probes_.stop(*collector_);
  while (!sampler_->drain(*collector_)) continue;
  close_window(reporter);
  log::debug("{} samples were finished late", sampler_->late_samples());
  return {};
}

void Session::collect(Reporter& reporter) {
  const SteadyTime end = options_.duration ? steady_now() + *options_.duration : SteadyTime::max();
  SteadyTime window_end = steady_now() + options_.interval;
  Upkeep upkeep(*sampler_, *collector_, supervisor_);
  while (!scope_has_ended()) {
    const SteadyTime next_probe = probes_.on_wake(*collector_);
    const SteadyTime next_drain = sampler_->next_drain();
    const SteadyTime next_check = supervisor_ != nullptr ? supervisor_->on_wake() : end;
    wait_until(std::min({end, window_end, upkeep.deadline(), next_probe, next_drain, next_check}));
    sampler_->drain(*collector_);
    const SteadyTime now = steady_now();
    const bool signalled = take_signal();
    if (now >= end || (signalled && !child_)) return;

    // After a signal the command decides when to end, and may be killed along with Wick first.
    const bool closes = now >= window_end || signalled || collector_->is_full();
    if (now >= window_end && now < upkeep.deadline()) sampler_->follow_cpus();
    upkeep.run(now, closes);
    if (closes && reporter.has_room()) close_window(reporter);
    while (window_end <= now) window_end += options_.interval;
  }
}

void Session::close_window(Reporter& reporter) {
  probes_.close_window(*collector_);
  reporter.submit(collector_->close_window());
  report_losses();
}

void Session::wait_until(SteadyTime deadline) {
  const sampler::ProcessScope* scope = sampler_->scope();
  const int ending = child_ ? child_->exit_watch().get() : scope ? scope->exit_watch() : -1;
  std::array<pollfd, 3> events = {
      {{sampler_->wake_fd(), POLLIN, 0}, {signals_.fd(), POLLIN, 0}, {ending, POLLIN, 0}}};
  const auto wait = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_now());
  poll(events.data(), events.size(), static_cast<int>(std::max(wait, 0ms).count()));
}

bool Session::scope_has_ended() {
  if (child_) return process::has_exited(child_->exit_watch());
  if (sampler_->scope() == nullptr || sampler_->scope()->has_members()) return false;
  log::info("every process in scope has ended");
  return true;
}

bool Session::take_signal() {
  const auto signal = signals_.take();
  if (signal && signal->asks_reload) return supervisor_ != nullptr && supervisor_->on_reload();
  // Whoever stops Wick means the command that it runs for them.
  if (signal && child_ && !signal->from_terminal) kill(child_->pid(), signal->number);
  return signal.has_value();
}

void Session::report_losses() {
  const uint64_t lost = sampler_->lost_samples();
  if (lost == reported_losses_) return;
  if (supervisor_ != nullptr) supervisor_->on_lost_samples(lost - reported_losses_);
  log::warning(
      "{} samples were lost because Wick could not keep up; give it more CPU or lower --rate",
      lost - std::exchange(reported_losses_, lost));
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
