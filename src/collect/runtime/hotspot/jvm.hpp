// Names the frames of one JVM. Keeps 12,000 places in code and as many scopes, about 2 MiB, and
// follows at most 256 methods inlined into one another.
#pragma once

#include "base/flat_cache.hpp"
#include "base/time.hpp"
#include "runtime/hotspot/java_threads.hpp"
#include "runtime/hotspot/nmethod.hpp"
#include "runtime/hotspot/unloading.hpp"
#include "runtime/runtime.hpp"

namespace wick::runtime::hotspot {

class Jvm final : public Instance {
 public:
  Jvm(const Process& process, Vm vm);

  const wick_runtime& layout() const override { return layout_; }
  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override;
  void forget_names() override;
  SpanSearch find_spans(const wick_thread& thread) override { return threads_.find_spans(thread); }
  std::string thread_name(const Thread& thread) override {
    return thread.has_whole_name ? "" : threads_.name(thread.handles);
  }

 private:
  // As the walker emits it. The guard in the payload keeps reused memory apart.
  struct CodeKey {
    uint64_t payload = 0;
    uint64_t address = 0;

    bool operator==(const CodeKey&) const = default;
  };
  struct NamedScope {
    uint64_t word = 0;
    uint32_t caller = 0;
  };
  // From the leaf. None if the site can no longer be read.
  using Words = std::vector<uint64_t>;

  static constexpr size_t cached_sites = 12'000;

  Words read_site(const CodeKey& site, NamePool& names);
  Words read_interpreted(const CodeKey& site, NamePool& names) const;
  Words read_compiled(const CodeKey& site, NamePool& names);
  Words read_scopes(const CodeKey& site, const Nmethod& code, uint32_t innermost, NamePool& names);
  Words read_stub(const CodeKey& site, NamePool& names) const;

  const Process& process_;
  Vm vm_;
  Unloading unloading_;
  JavaThreads threads_{process_.memory, vm_};
  wick_runtime layout_;
  SteadyTime attached_at_ = steady_now();
  FlatCache<CodeKey, Words> sites_{cached_sites};
  FlatCache<CodeKey, NamedScope> scopes_{cached_sites};
};

}  // namespace wick::runtime::hotspot
