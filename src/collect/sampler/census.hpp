// Every thread in scope, also those that never run. Needs the kernel's own BTF. The collector's
// thread.
#pragma once

#include <functional>

#include "sampler/sampler.hpp"

struct bpf_object;
struct census_bpf;

namespace wick::sampler {

class Census {
 public:
  // `start` is null unless stacks are wanted, and for a thread that is running or has been walked.
  using Visit = std::function<void(const wick_thread_record&, const wick_thread_start* start)>;

  [[nodiscard]] static Result<std::shared_ptr<Census>> load(Sampler& sampler);

  // A thread's process has been announced by the time of its visit.
  [[nodiscard]] Result<> take(Sink& sink, wick_census_order order, const Visit& visit);

  // Each process once, with one of its live threads.
  [[nodiscard]] Result<std::vector<wick_thread_record>> processes(Sink& sink);

  // Until the thread runs again, it is listed as walked. False if too many are.
  bool mark_walked(const wick_thread_record& thread);
  void forget_walked(uint32_t tid);

  // Gives the scheduler's hooks, before they are loaded, the maps of each thread's wait.
  Result<> share_waits(const bpf_object& other) const;

 private:
  Census(Sampler& sampler, BpfObject<census_bpf> object)
      : sampler_(sampler), object_(std::move(object)) {}

  Sampler& sampler_;
  BpfObject<census_bpf> object_;
};

}  // namespace wick::sampler
