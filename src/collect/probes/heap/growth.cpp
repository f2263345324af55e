// memory-growth. The kernel picks and weighs the pages, so nothing is kept here.

#include "heap/probes.hpp"

// After abi.h, whose types it names.
#include "growth.skel.h"

namespace wick::heap {
namespace {

class GrowthProbe : public sampler::Probe {
 public:
  Result<> load(sampler::Sampler& sampler) {
    object_ = TRY(sampler.open_object<growth_bpf>());
    return sampler.load_object(**object_, this);
  }

  Result<> start(sampler::Sink& /*sink*/) override {
    if (growth_bpf__attach(object_->get()) == 0) return {};
    return fail_errno("memory-growth needs the tracepoints kmem:mm_page_alloc and kmem:rss_stat");
  }

  void stop(sampler::Sink& /*sink*/) override { growth_bpf__detach(object_->get()); }

  void on_stack(const wick_sample_record& record, const sampler::RawSample& stack,
                sampler::Sink& sink) override {
    sampler::RawSample sample = stack;
    sample.type = ProfileType::MemoryGrowth;
    sample.value = static_cast<int64_t>(record.value);
    sink.on_sample(sample);
  }

 private:
  std::optional<sampler::BpfObject<growth_bpf>> object_;
};

}  // namespace

Result<std::unique_ptr<sampler::Probe>> make_growth_probe(sampler::Sampler& sampler) {
  auto probe = std::make_unique<GrowthProbe>();
  TRY(probe->load(sampler));
  return probe;
}

}  // namespace wick::heap
