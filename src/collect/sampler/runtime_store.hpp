// The language runtime of each sampled process, and the kernel's copy of its layout. A process is
// looked at only once a walk meets a runtime's file or generated code, and is forgotten after two
// idle minutes. At most WICK_MAX_RUNTIME_PROCESSES. The collector's thread.
#pragma once

#include "sampler/generated_rules.hpp"
#include "sampler/program.hpp"
#include "sampler/runtime_finder.hpp"
#include "sampler/settling.hpp"

namespace wick::sampler {

class RuntimeStore {
 public:
  struct Entry {
    SteadyTime first_seen;
    SteadyTime last_used;
    SteadyTime next_attempt;
    wick_runtime layout{};  // as the kernel has it
    std::shared_ptr<runtime::Image> image;
    runtime::Process process;
    std::unique_ptr<runtime::Instance> instance;
    std::optional<application::Program> news;  // of its program, until the sink has heard it
    Settling settling;
    // Grows with each inferred rule that the frame pointer could not have stood in for, and shrinks
    // with each other.
    int inference_credit = 64;
    bool lacks_names = false;  // its runtime was refused, and no perf map has made up for that
    // While it waits for one of the process's files to be read.
    std::optional<RuntimeFinder::Search> search;
  };

  RuntimeStore(const Maps& maps, FileStore& files, sandbox::Reader& reader,
               application::Applications& applications)
      : layouts_map_(maps.process_runtimes),
        reader_(reader),
        finder_(files, reader, applications),
        rules_(maps.generated_rules, reader) {}

  // Null for a process that has not been looked at. Good until the next call on the store.
  Entry* find(const wick_process_key& key);
  // Unlike find(), it does not put off the entry's expiry.
  bool contains(const wick_process_key& key) const { return entries_.contains(key); }

  // Looks for a runtime, unless that is settled. `met_its_file` overturns an earlier "none".
  // If the entry is left with a search, ask again once FileStore::awaited() is done.
  Entry& inspect(const wick_process_key& key, const wick_task_ids& ids, bool met_its_file);

  // For a process being announced: known from its runtime, or else from its executable.
  std::shared_ptr<runtime::Image> image_of(const wick_process_key& key, const wick_task_ids& ids,
                                           const wick_file_key& executable);

  // For code that no file holds, in a process that has been inspected.
  wick_rule generated_rule(const wick_process_key& key, Entry& entry, uint32_t tid,
                           const wick_mapping& mapping, uint64_t address);

  // After the entry's instance has named a stack, from which it may have learnt more of its layout.
  void note_named(const wick_process_key& key, Entry& entry, bool lost_a_name) const;

  runtime::Texts& texts() { return texts_; }

  // Tells every instance that the pool of names has been cleared.
  void forget_names();
  void forget_idle(SteadyTime oldest_kept);

 private:
  Entry& use(const wick_process_key& key);
  Readiness find_image(Entry& entry, const wick_task_ids& ids);
  void attach(const wick_process_key& key, Entry& entry, const wick_task_ids& ids);
  void publish(const wick_process_key& key, Entry& entry, const wick_runtime& layout) const;

  int layouts_map_;
  sandbox::Reader& reader_;
  RuntimeFinder finder_;
  GeneratedRules rules_;
  runtime::Texts texts_;
  std::unordered_map<wick_process_key, Entry, BytesHash> entries_;
  Lru<std::string, bool> logged_{256};
};

}  // namespace wick::sampler
