// Where each sampled process keeps its threads' context, and the kernel's copy of that. It also
// makes a sample's Context from its notes. Remembers 4,096 processes, as many threads' names, and
// the endpoints of 4,096 spans. The collector's thread.
#pragma once

#include "sampler/runtime_store.hpp"
#include "sampler/sink.hpp"

namespace wick::sampler {

class ContextStore {
 public:
  using Context = runtime::context::Context;

  // One thread at one moment.
  struct Sighting {
    std::string_view thread_name;  // the kernel's
    wick_thread thread{};
    std::span<const uint64_t> notes;
  };

  ContextStore(const Maps& maps, const Options& options, FileStore& files, sandbox::Reader& reader)
      : layouts_map_(maps.process_contexts), options_(options), files_(files), reader_(reader) {}

  void on_process(const ProcessInfo& process);

  // Null for a process whose threads have none.
  const wick_context_layout* layout_of(const wick_process_key& key);

  // Good until the next call. `instance` may be null. This is also when a process is looked at.
  const Context* context_of(const RawSample& sample, const Sighting& seen,
                            runtime::Instance* instance);

  // For a thread that sleeps, and so is never sampled.
  void look_at(const RawSample& sample, const wick_thread& thread, runtime::Instance* instance);

  void forget_idle(SteadyTime oldest_kept);

 private:
  struct Entry {
    wick_context_layout layout{};
    SteadyTime last_used;
    SteadyTime next_look;
    uint32_t samples = 0;
    uint32_t next_search = 16;  // of its libraries, in samples
    std::optional<SteadyTime> troubled_since;
    bool has_publisher = false;
    bool has_handler_spans = false;
    std::string problem;
  };
  struct ThreadName {
    std::string in_kernel;
    std::string shown;
    SteadyTime good_until;
  };
  struct Endpoint {
    std::string name;
    SpanId root{};
  };

  Entry& use(const wick_process_key& key);
  void look_for_spans(const RawSample& sample, Entry& entry, const wick_thread& thread,
                      runtime::Instance& instance);
  void search_libraries(const RawSample& sample, Entry& entry);
  void publish(const wick_process_key& key, Entry& entry,
               const Result<wick_context_layout>& layout);
  void report(uint32_t pid, Entry& entry, const std::string& problem);
  const std::string& name_of(const RawSample& sample, const Sighting& seen,
                             runtime::Instance* instance);
  void doubt_route(Entry& entry);
  void share_endpoint(const wick_process_key& key);

  int layouts_map_;
  const Options options_;
  FileStore& files_;
  sandbox::Reader& reader_;
  std::unordered_map<wick_process_key, Entry, BytesHash> entries_;
  Lru<std::array<uint64_t, 2>, ThreadName, BytesHash> names_{4096};
  Lru<std::array<uint64_t, 2>, Endpoint, BytesHash> endpoints_{4096};
  Lru<std::string, bool> logged_{64};
  Context context_;
  std::vector<SpanId> ancestors_;
};

}  // namespace wick::sampler
