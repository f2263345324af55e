#include "agent/sampling.hpp"

#include "agent/own_memory.hpp"
#include "base/log.hpp"
#include "process/capabilities.hpp"

namespace wick::agent {
namespace {

// Wall time includes the CPU's, and a running thread's stack comes from its last sample.
constexpr TypeSet types_from_timer = {ProfileType::Cpu, ProfileType::Wall, ProfileType::Threads};
// Of 200 ms each. The ring buffer may fill as fast as it is drained.
constexpr int most_drains = 50;

}  // namespace

Sampling::Sampling(std::unique_ptr<sampler::Sampler> sampler, Probes probes, Labeller labeller,
                   Duration interval)
    : sampler_(std::move(sampler)),
      probes_(std::move(probes)),
      collector_(sampler_->options(), sampler_->stores().files, sampler_->stores().namer.names(),
                 std::move(labeller), interval) {
  collector_.set_detail(MemoryCeiling(sampler_->options().memory_limit).detail());
}

Result<std::unique_ptr<Sampling>> Sampling::load(const sampler::Options& options,
                                                 const discovery::Options& discovery,
                                                 Duration interval, const Helpers& helpers) {
  auto sampler = TRY(sampler::Sampler::create(options, helpers.sandbox, helpers.broker));
  Probes probes = TRY(Probes::create(*sampler));
  TRY(process::drop_spare_admin());
  // Loading parsed the kernel's BTF, which is several times the agent's own heap.
  release_idle_memory();
  return std::unique_ptr<Sampling>(
      new Sampling(std::move(sampler), std::move(probes),
                   Labeller(discovery, options.period_ns(), helpers.sandbox), interval));
}

Result<> Sampling::start() {
  if (sampler_->options().types.has_any(types_from_timer)) TRY(sampler_->start());
  return probes_.start(collector_);
}

SteadyTime Sampling::run_probes() {
  const SteadyTime next_probe = probes_.on_wake(collector_);
  return std::min(next_probe, sampler_->next_drain());
}

SampleTime Sampling::catch_up() {
  const SampleTime now = SampleClock::now();
  collector_.windows().note_awake(now);
  for (int drains = 0; drains < most_drains; ++drains) {
    if (sampler_->drain(collector_) || collector_.newest_sample() >= now) break;
  }
  return now;
}

void Sampling::close_windows(SampleTime now, bool early) {
  collector_.windows().begin_closing(now, early);
  probes_.close_window(collector_);
  collector_.finish_closing();
}

bool Sampling::can_adopt(sampler::Options options, const discovery::Options& discovery) {
  // The ring buffer is sized by the rate, but has room to spare where there are probes.
  if (options.types.has(ProfileType::InUse)) options.rate = sampler_->options().rate;
  return options == sampler_->options() &&
         collector_.processes().labeller().finds_same_places(discovery);
}

Result<SampleTime> Sampling::reconfigure(uint32_t rate, discovery::Options discovery,
                                         Duration interval) {
  const SampleTime now = catch_up();
  if (const uint32_t old_rate = sampler_->options().rate; rate != old_rate) {
    const auto changed = sampler_->set_rate(rate);
    if (!changed) TRY(sampler_->set_rate(old_rate));
    TRY(changed);
  }
  close_windows(now, true);
  collector_.windows().set_interval(interval);
  collector_.processes().reconfigure(std::move(discovery), sampler_->options().period_ns());
  return now;
}

SampleTime Sampling::take_over_from(Sampling& old) {
  old.catch_up();
  // What the probes have gathered so far is the old ones' to give.
  probes_.close_window(collector_);
  const SampleTime now = SampleClock::now();
  collector_.windows().begin(now);
  old.collector_.windows().end(now);
  old.finish(now);
  return now;
}

void Sampling::finish(std::optional<SampleTime> end) {
  collector_.windows().note_awake(SampleClock::now());
  sampler_->stop();
  probes_.stop(collector_);
  while (!sampler_->drain(collector_)) continue;
  close_windows(end.value_or(SampleClock::now()), true);
  log::debug("{} samples were finished late", sampler_->late_samples());
}

uint64_t Sampling::take_losses() {
  const uint64_t lost = sampler_->lost_samples() + collector_.lost_samples();
  return lost - std::exchange(taken_losses_, lost);
}

uint64_t Sampling::take_evicted_tables() {
  const uint64_t evicted = sampler_->stores().tables.evicted_chunks();
  return evicted - std::exchange(taken_evictions_, evicted);
}

}  // namespace wick::agent
