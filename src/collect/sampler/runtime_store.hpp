// The language runtime of each sampled process: finds it, tells the kernel its layout and names its
// frames. A process is looked at only once a walk meets a runtime's file or generated code, and is
// forgotten after two idle minutes. At most WICK_MAX_RUNTIME_PROCESSES. The collector's thread.
#pragma once

#include <deque>
#include <map>

#include "base/lru.hpp"
#include "process/mappings.hpp"
#include "runtime/perf_map/perf_map.hpp"
#include "sampler/file_store.hpp"
#include "sampler/hosted_program.hpp"
#include "sampler/settling.hpp"

namespace wick::sampler {

class RuntimeStore {
 public:
  struct Search {
    uint32_t task = 0;
    wick_file_key executable{};
    std::deque<process::CodeMapping> unread;
    bool has_skipped = false;  // a file that cannot be read for now
  };

  struct Entry {
    SteadyTime first_seen;
    SteadyTime last_used;
    SteadyTime next_attempt;
    wick_runtime layout{};  // as the kernel has it
    std::shared_ptr<runtime::Image> image;
    runtime::Process process;
    std::unique_ptr<runtime::Instance> instance;
    std::unique_ptr<runtime::perf_map::PerfMap> perf_map;
    std::optional<HostedProgram> program;
    bool program_is_news = false;
    Settling settling;
    std::optional<Search> search;  // while it waits for one of the process's files to be read
  };

  RuntimeStore(int layouts_map, FileStore& files, sandbox::Reader& reader)
      : layouts_map_(layouts_map), files_(files), reader_(reader) {}

  // Null for a process that has not been looked at. Good until the next call on the store.
  Entry* find(const wick_process_key& key);

  // Looks for a runtime, unless that is settled. `met_its_file` overturns an earlier "none".
  // If the entry is left with a search, ask again once FileStore::awaited() is done.
  Entry& inspect(const wick_process_key& key, const wick_task_ids& ids, bool met_its_file);

  // For a process being announced: known from its runtime, or else from its executable.
  std::optional<HostedProgram> program_of(const wick_process_key& key, const wick_task_ids& ids,
                                          const wick_file_key& executable);

  // The stack with the runtime's frames, and any that a perf map knows, replaced by words from
  // names().
  std::vector<uint64_t> name(const wick_process_key& key, Entry& entry, const runtime::Stack& stack,
                             wick_walk_status& status);

  runtime::NamePool& names() { return names_; }
  // Closes the perf maps of processes that have ended.
  void close_orphans();
  void forget_idle(SteadyTime oldest_kept);

 private:
  // Size and time, which are the same to the kernel and to stat.
  using Launcher = std::array<uint64_t, 2>;

  void forget_names();
  // The word for code that cannot be named.
  uint64_t placeholder(const runtime::Image* image);
  Entry& use(const wick_process_key& key);
  // Nothing if the process could not be asked.
  static std::optional<Search> begin_search(const wick_task_ids& ids);
  Readiness find_image(Entry& entry, const wick_task_ids& ids);
  void attach(const wick_process_key& key, Entry& entry, const wick_task_ids& ids);
  void name_from_perf_map(const wick_process_key& key, Entry& entry, std::span<uint64_t> frames);
  void publish(const wick_process_key& key, Entry& entry, const wick_runtime& layout) const;

  int layouts_map_;
  FileStore& files_;
  sandbox::Reader& reader_;
  runtime::NamePool names_;
  std::map<wick_runtime_kind, uint64_t> placeholders_;
  SteadyTime names_since_ = steady_now();
  runtime::perf_map::Budget perf_map_budget_;
  std::unordered_map<wick_process_key, Entry, BytesHash> entries_;
  // Executables such as `java`, which load their runtime only after they start.
  Lru<Launcher, std::weak_ptr<runtime::Image>, BytesHash> launchers_{64};
  Lru<std::string, bool> logged_{256};
};

}  // namespace wick::sampler
