// What a probe may use of the sampler, which leaves out the ring buffer. The collector's thread.
#pragma once

#include "sampler/probe.hpp"
#include "sampler/stores.hpp"

namespace wick::sampler {

class ProbeHost {
 public:
  ProbeHost(Program& program, const Options& options, Stores& stores,
            std::shared_ptr<PerfBroker> broker)
      : program_(program), options_(options), stores_(stores), broker_(std::move(broker)) {}

  const Options& options() const { return options_; }
  Stores& stores() { return stores_; }
  const std::shared_ptr<PerfBroker>& broker() const { return broker_; }

  // For the BPF object of a probe. Size its maps and choose its programs between these two.
  template <typename Skeleton>
  [[nodiscard]] Result<BpfObject<Skeleton>> open_object() const {
    BpfObject<Skeleton> object(Skeleton::open(open_options().get()), Skeleton::destroy);
    if (!object) return load_failure(errno);
    TRY(program_.choose_walkers(*object->skeleton));
    return object;
  }
  template <typename Skeleton>
  [[nodiscard]] Result<> load_object(Skeleton& object, Probe* owner) {
    object.rodata->settings = program_.settings();
    object.rodata->settings.source = owners_.size();
    owners_.push_back(owner);
    return program_.load_beside(*object.skeleton);
  }

  // The probe hears of every process and CPU sample from now on.
  void add_listener(Probe& probe) { listeners_.push_back(&probe); }
  std::span<Probe* const> listeners() const { return listeners_; }

  // Of the object that a record came from. Null for the timer's and the census's.
  Probe* owner_of(const wick_header& record) const { return owners_.at(record.source); }

 private:
  std::shared_ptr<const bpf_object_open_opts> open_options() const;

  Program& program_;
  const Options& options_;
  Stores& stores_;
  std::shared_ptr<PerfBroker> broker_;
  std::vector<Probe*> listeners_;
  std::vector<Probe*> owners_ = {nullptr};  // by source
};

}  // namespace wick::sampler
