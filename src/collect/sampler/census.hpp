// Every thread in scope, also those that never run. Needs the kernel's own BTF. The collector's
// thread.
#pragma once

#include <functional>

#include "sampler/probe_host.hpp"

struct bpf_object;
struct census_bpf;

namespace wick::sampler {

class Census {
 public:
  [[nodiscard]] static Result<std::shared_ptr<Census>> load(ProbeHost& host);

  // A probe asks for this through its Turn. Listing threads announces their processes in the ring
  // buffer, which `catch_up` has to deliver before each batch is visited.
  [[nodiscard]] Result<> take(wick_census_order order, const std::function<void()>& catch_up,
                              const ThreadVisit& visit);

  // Until the thread runs again, it is listed as walked. False if too many are.
  bool mark_walked(const wick_thread_record& thread);
  void forget_walked(uint32_t tid);

  // Gives the scheduler's hooks, before they are loaded, the maps of each thread's wait.
  Result<> share_waits(const bpf_object& other) const;

 private:
  explicit Census(BpfObject<census_bpf> object) : object_(std::move(object)) {}

  BpfObject<census_bpf> object_;
};

}  // namespace wick::sampler
