// What a walk in the agent needs of a process, apart from its stack: mappings, tables and runtime.
// Mappings that it was not given come from /proc, which is read once. The collector's thread.
#pragma once

#include <vector>

#include "process/mappings.hpp"
#include "sampler/runtime_store.hpp"
#include "walk/walker.hpp"

namespace wick::sampler {

class ProcessCode : public walk::Target {
 public:
  ProcessCode(const wick_task_ids& ids, FileStore& files, RuntimeStore& runtimes)
      : ids_(ids), files_(&files), runtimes_(&runtimes) {}

  void add(const wick_mapping& mapping) { mappings_.push_back(mapping); }

  // Takes handles of the files that it was given, which may be gone when the walk goes on.
  void hold_files();

  // Whether the last walk stopped at something that FileStore::awaited() will bring.
  bool is_waiting() const { return readiness_ == Readiness::Waiting; }

  // Of the file that the last walk found a runtime in, even if that cannot be read yet.
  wick_runtime_kind runtime_kind() const {
    return hosted_ != nullptr && hosted_->image ? hosted_->image->kind() : WICK_RUNTIME_UNKNOWN;
  }

  bool read_heap(uint64_t address, std::span<uint8_t> into) override;
  const wick_runtime* runtime() override;
  wick_walk_status find_code(uint64_t address, wick_code& code) override;

 protected:
  // Before each walk.
  void enter(const wick_process_key& process);
  // After it.
  wick_walk_status leave(wick_walk_status status) const {
    return readiness_ == Readiness::Ready ? status : WICK_WALK_NEEDS_TABLE;
  }

  size_t mapping_count() const { return mappings_.size(); }

 private:
  FileUser user_of(const wick_mapping& mapping) const {
    return {ids_, process::map_files_link(mapping.start, mapping.end)};
  }
  const wick_mapping* mapping_at(uint64_t address);
  const wick_mapping* ask_proc(uint64_t address);

  wick_task_ids ids_;
  FileStore* files_;
  RuntimeStore* runtimes_;
  wick_process_key process_{};
  RuntimeStore::Entry* hosted_ = nullptr;
  bool inspected_ = false;
  Readiness readiness_ = Readiness::Ready;
  std::vector<wick_mapping> mappings_;
  std::optional<std::vector<process::CodeMapping>> listed_by_proc_;
};

}  // namespace wick::sampler
