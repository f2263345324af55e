// The agent's side of the kernel's count of sampled allocations: each stack, and what it has
// allocated and still holds. The collector's thread. At most WICK_MAX_HEAP_STACKS stacks; the
// fuller the table of WICK_MAX_BLOCKS blocks, the coarser the sampling.
#pragma once

#include <functional>

#include "heap/accounts.hpp"
#include "sampler/probe_host.hpp"

namespace wick::heap {

class Ledger {
 public:
  // Borrowed descriptors.
  struct Maps {
    int blocks = -1;
    int allocated = -1;
  };
  using Filter = std::function<bool(const wick_process_key&)>;

  Ledger(sampler::ProbeHost& host, Maps maps) : host_(host), maps_(maps) {}

  void add_stack(uint64_t tag, const sampler::RawSample& sample);

  // Gives what has been allocated since the last call, and lets go of idle stacks and of the blocks
  // of processes that are not kept. The ring buffer must just have been drained.
  void settle(sampler::Sink& sink, const Filter& is_kept, const Filter& is_shown);

  // As of the last settle().
  void give_live(sampler::Sink& sink, const Filter& is_shown);

  // A power of two.
  uint64_t sampling_bytes() const { return accounts_.sampling_bytes(); }

 private:
  sampler::ProbeHost& host_;
  Maps maps_;
  Accounts accounts_;
};

}  // namespace wick::heap
