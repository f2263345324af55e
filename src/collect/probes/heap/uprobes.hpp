// Puts BPF programs on instructions of one process, and of no other that maps the same file. They
// run in all of its threads and stay through an exec. The collector's thread.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sampler/perf_broker.hpp"

struct bpf_program;

namespace wick::heap {

class Uprobes {
 public:
  // Fails if this kernel, or these capabilities, allow none.
  [[nodiscard]] static Result<Uprobes> create(std::shared_ptr<sampler::PerfBroker> broker);

  // Whether one descriptor serves many offsets. Otherwise each is a perf event, slow to close.
  bool has_links() const { return broker_ == nullptr; }

  // Before the program is loaded.
  void prepare(bpf_program* program) const;

  // Adds what keeps the probes in place to `into`, even when it then fails.
  [[nodiscard]] Result<> attach(int program, uint32_t pid, int file,
                                std::span<const uint64_t> offsets, std::vector<Fd>& into) const;

 private:
  explicit Uprobes(std::shared_ptr<sampler::PerfBroker> broker) : broker_(std::move(broker)) {}

  std::shared_ptr<sampler::PerfBroker> broker_;
};

}  // namespace wick::heap
