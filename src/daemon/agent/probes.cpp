#include "agent/probes.hpp"

#include "events/probe.hpp"
#include "golang/probe.hpp"
#include "heap/probes.hpp"
#include "waits/probe.hpp"

namespace wick::agent {
namespace {

constexpr Duration between_drains = std::chrono::milliseconds(50);

}  // namespace

Result<Probes> Probes::create(sampler::Sampler& sampler) {
  using enum ProfileType;
  const TypeSet types = sampler.options().types;
  Probes probes(sampler);
  sampler::ProbeHost& host = sampler.probe_host();
  if (types.has_any(waiting_types) || types.has_any({Threads, Alloc, InUse})) {
    probes.census_ = TRY(sampler::Census::load(host));
  }
  if (types.has_any(golang::probed_types)) probes.each_.push_back(golang::make_probe(host));
  if (types.has(MemoryGrowth)) probes.each_.push_back(TRY(heap::make_growth_probe(host)));
  if (types.has_any({Alloc, InUse})) {
    probes.each_.push_back(heap::make_malloc_probe(host));
  }
  if (types.has_any(waiting_types) || types.has(Threads)) {
    probes.each_.push_back(TRY(waits::make_probe(host, probes.census_)));
  }
  if (!sampler.options().is_recording) probes.each_.push_back(events::make_probe(host));
  for (const auto& probe : probes.each_) host.add_listener(*probe);
  return probes;
}

Result<> Probes::start(sampler::Sink& sink) {
  for (const auto& probe : each_) {
    sampler::Turn turn(sink);
    TRY(probe->start(turn));
    if (const auto error = finish(turn)) return Failure(*error);
    // Attaching is slow, and until tables are built every sample copies a stack into the ring.
    sampler_->drain(sink);
  }
  return {};
}

SteadyTime Probes::on_wake(sampler::Sink& sink) {
  give_turns(&sampler::Probe::on_wake, sink);
  SteadyTime next = SteadyTime::max();
  for (const auto& probe : each_) next = std::min(next, probe->next_wake());
  return next;
}

void Probes::close_window(sampler::Sink& sink) {
  give_turns(&sampler::Probe::close_window, sink);
  sampler_->release_files(sink);
}

void Probes::stop(sampler::Sink& sink) {
  give_turns(&sampler::Probe::stop, sink);
}

void Probes::give_turns(void (sampler::Probe::*begin)(sampler::Turn&), sampler::Sink& sink) {
  for (const auto& probe : each_) {
    sampler::Turn turn(sink);
    (probe.get()->*begin)(turn);
    finish(turn);
  }
}

std::optional<Error> Probes::finish(sampler::Turn& turn) {
  std::optional<Error> error;
  SteadyTime drained_at = steady_now();
  const auto catch_up = [&] {
    sampler_->catch_up(turn.sink());
    drained_at = steady_now();
  };
  while (const auto step = turn.next()) {
    if (step->visit) {
      const auto taken = census_->take(step->order, catch_up, step->visit);
      if (!taken) error = taken.error();
      step->done(taken);
      continue;
    }
    if (step->catches_up) catch_up();
    if (steady_now() - drained_at > between_drains) {
      sampler_->drain(turn.sink());
      drained_at = steady_now();
    }
    step->run();
  }
  return error;
}

}  // namespace wick::agent
