// memory-growth. The kernel picks and weighs the pages, so nothing is kept here.

#include "heap/probes.hpp"

// After abi.h, whose types it names.
#include "growth.skel.h"

namespace wick::heap {
namespace {

class GrowthProbe : public sampler::Probe {
 public:
  Result<> load(sampler::ProbeHost& host) {
    object_ = TRY(host.open_object<growth_bpf>());
    return host.load_object(**object_, this);
  }

  Result<> start(sampler::Turn& /*turn*/) override {
    if (growth_bpf__attach(object_->get()) == 0) return {};
    return fail_errno("memory-growth needs the tracepoints kmem:mm_page_alloc and kmem:rss_stat");
  }

  void stop(sampler::Turn& /*turn*/) override { growth_bpf__detach(object_->get()); }

  void on_stack(const wick_sample_record& record, const sampler::RawSample& stack,
                sampler::Sink& sink) override {
    sampler::RawSample sample = stack;
    sample.type = ProfileType::MemoryGrowth;
    sample.value = sample.weight = static_cast<int64_t>(record.value);
    sink.on_sample(sample);
  }

 private:
  std::optional<sampler::BpfObject<growth_bpf>> object_;
};

}  // namespace

Result<std::unique_ptr<sampler::Probe>> make_growth_probe(sampler::ProbeHost& host) {
  auto probe = std::make_unique<GrowthProbe>();
  TRY(probe->load(host));
  return probe;
}

}  // namespace wick::heap
