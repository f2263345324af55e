// The agent's side of the kernel's count of sampled allocations: each stack, and what it has
// allocated and still holds. The collector's thread. At most WICK_MAX_HEAP_STACKS stacks; the
// fuller the table of WICK_MAX_BLOCKS blocks, the coarser the sampling.
#pragma once

#include <functional>

#include "sampler/probe_host.hpp"
#include "wick/heap_abi.h"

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
  uint64_t sampling_bytes() const;

 private:
  struct Stack {
    std::shared_ptr<sampler::HeldStack> held;
    uint64_t allocated = 0;  // bytes that have been given to the sink
    uint64_t live = 0;
  };

  static void give(sampler::Sink& sink, const Stack& stack, ProfileType type, uint64_t bytes);

  sampler::ProbeHost& host_;
  Maps maps_;
  std::unordered_map<uint64_t, Stack> stacks_;  // by tag
  size_t blocks_ = 0;
};

}  // namespace wick::heap
