// Names a runtime's frames, and any that a perf map knows, while their process can still be read.
// The pool bounds the names, and each process in the RuntimeStore may have a perf map open.
// The collector's thread.
#pragma once

#include <map>

#include "runtime/perf_map/perf_map.hpp"
#include "sampler/runtime_store.hpp"
#include "sampler/sink.hpp"

namespace wick::sampler {

class RuntimeNamer {
 public:
  RuntimeNamer(RuntimeStore& runtimes, sandbox::Reader& reader)
      : runtimes_(runtimes), reader_(reader) {}

  // Afterwards the sample's user frames lie in `named`, with words from names(). The sink first
  // hears of a runtime that is new to it.
  void name(RuntimeStore::Entry& entry, const runtime::Stack& stack, RawSample& sample,
            std::vector<uint64_t>& named, Sink& sink);

  runtime::NamePool& names() { return names_; }

  // Closes the perf maps of processes that have ended.
  void close_orphans();
  // Follows RuntimeStore::forget_idle.
  void forget_idle(SteadyTime oldest_kept);

 private:
  using PerfMap = runtime::perf_map::PerfMap;

  void forget_names();
  // The word for code that cannot be named.
  uint64_t placeholder(const runtime::Image* image);
  // Whether it named any.
  bool name_from_perf_map(const wick_process_key& key, std::span<uint64_t> frames);

  RuntimeStore& runtimes_;
  sandbox::Reader& reader_;
  runtime::NamePool names_;
  std::map<wick_runtime_kind, uint64_t> placeholders_;
  SteadyTime names_since_ = steady_now();
  runtime::perf_map::Budget perf_map_budget_;
  Lru<wick_process_key, std::unique_ptr<PerfMap>, BytesHash> perf_maps_{WICK_MAX_RUNTIME_PROCESSES};
};

}  // namespace wick::sampler
