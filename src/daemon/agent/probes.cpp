#include "agent/probes.hpp"

#include "golang/probe.hpp"
#include "heap/probes.hpp"
#include "sampler/census.hpp"
#include "waits/probe.hpp"

namespace wick::agent {

Result<Probes> Probes::create(sampler::Sampler& sampler) {
  using enum ProfileType;
  const TypeSet types = sampler.options().types;
  Probes probes(sampler);
  std::shared_ptr<sampler::Census> census;
  if (types.has_any(waiting_types) || types.has_any({Threads, Alloc, InUse})) {
    census = TRY(sampler::Census::load(sampler));
  }
  if (types.has_any(golang::probed_types))
    probes.each_.push_back(golang::make_probe(sampler, census));
  if (types.has(MemoryGrowth)) probes.each_.push_back(TRY(heap::make_growth_probe(sampler)));
  if (types.has_any({Alloc, InUse})) {
    probes.each_.push_back(heap::make_malloc_probe(sampler, census));
  }
  if (types.has_any(waiting_types) || types.has(Threads)) {
    probes.each_.push_back(TRY(waits::make_probe(sampler, census)));
  }
  for (const auto& probe : probes.each_) sampler.add_listener(*probe);
  return probes;
}

Result<> Probes::start(sampler::Sampler& sampler, sampler::Sink& sink) {
  for (const auto& probe : each_) {
    TRY(probe->start(sink));
    // Attaching is slow, and until tables are built every sample copies a stack into the ring.
    sampler.drain(sink);
  }
  return {};
}

SteadyTime Probes::on_wake(sampler::Sink& sink) {
  SteadyTime next = SteadyTime::max();
  for (const auto& probe : each_) next = std::min(next, probe->on_wake(sink));
  return next;
}

void Probes::close_window(sampler::Sink& sink) {
  for (const auto& probe : each_) probe->close_window(sink);
  sampler_->release_files(sink);
}

void Probes::stop(sampler::Sink& sink) {
  for (const auto& probe : each_) probe->stop(sink);
}

}  // namespace wick::agent
