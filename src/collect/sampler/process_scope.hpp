// A scope of processes and their descendants. The agent names those that exist at the start, at
// most WICK_MAX_SEEDED_PROCESSES; the kernel adds what they fork. The collector's thread.
#pragma once

#include <array>
#include <span>

#include "base/fd.hpp"
#include "sampler/program.hpp"
#include "sampler/shared_map.hpp"
#include "wick/abi.h"

namespace wick::sampler {

class ProcessScope {
 public:
  [[nodiscard]] static Result<ProcessScope> seed(const Maps& maps, std::span<const uint32_t> pids);

  // Readable when one chosen member ends, which is the time to call has_members.
  int exit_watch() const { return watched_.get(); }

  bool has_members();

 private:
  using Bits = std::array<uint64_t, WICK_PID_LIMIT / 64>;

  ProcessScope(int seeded, SharedMap<Bits> descendants)
      : seeded_(seeded), descendants_(std::move(descendants)) {}

  bool watch(uint32_t pid);
  bool watch_any_member();

  int seeded_;
  SharedMap<Bits> descendants_;
  Fd watched_;
};

}  // namespace wick::sampler
