// The loaded BPF object and the timers that run it. Everything is detached with its descriptors,
// so nothing stays in the kernel however the last agent ends. The collector's thread.
#pragma once

#include <memory>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "sampler/options.hpp"
#include "sampler/timers.hpp"
#include "sampler/walker_loader.hpp"
#include "wick/abi.h"

struct bpf_object_open_opts;
struct bpf_object_skeleton;
struct wick_bpf;

namespace wick::sampler {

template <typename Skeleton>
using BpfObject = std::unique_ptr<Skeleton, void (*)(Skeleton*)>;

// Borrowed descriptors.
struct Maps {
  int records = -1;
  int files = -1;
  int chunks = -1;
  int segments = -1;
  int seeded = -1;
  int descendants = -1;
  int process_runtimes = -1;
  int file_runtimes = -1;
  int generated_rules = -1;
  int process_contexts = -1;
};

// Why the kernel gave this errno value for the program or one of its maps, with the fix.
[[nodiscard]] Failure load_failure(int code);

class Program {
 public:
  // Forks are followed from here on, but nothing is sampled yet.
  [[nodiscard]] static Result<Program> load(const Options& options,
                                            std::shared_ptr<PerfBroker> broker);

  // For another object, which then shares these maps, all but its scratch.
  static bpf_object_open_opts open_options(const Options& options);
  [[nodiscard]] Result<> choose_walkers(bpf_object_skeleton& other) const;
  wick_settings settings() const;
  [[nodiscard]] Result<> load_beside(bpf_object_skeleton& other);

  // Has the kernel walk these runtimes too, one bit for each wick_runtime_kind. That takes a while,
  // so call it again as long as they are loading.
  void use_walkers(uint64_t runtimes);
  bool is_loading_walkers() const { return walkers_.is_loading(); }

  Maps maps() const;

  // Makes each process look its files up again at its next sample.
  void forget_mappings();

  Timers& timers() { return timers_; }

  // What the kernel holds for the maps, apart from the tables' segments.
  uint64_t map_bytes() const { return map_bytes_; }

  // Samples that found the ring buffer full.
  uint64_t lost_samples() const;

 private:
  using Skeleton = BpfObject<wick_bpf>;

  Program(Skeleton skeleton, const Options& options, Fd kernel_types, WalkerLoader walkers,
          std::shared_ptr<PerfBroker> broker);

  Skeleton skeleton_;
  std::string btf_path_;
  Fd kernel_types_;  // those that the timer's object reads
  WalkerLoader walkers_;
  Timers timers_;
  uint64_t map_bytes_ = 0;
};

}  // namespace wick::sampler
