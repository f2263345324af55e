// A walk that the kernel handed over, with the mappings and stack pages that came after it.
// It is finished once and thrown away, so no copy of a stack outlives its sample.
// The kernel bounds its size: 256 mappings and 71 pages. The collector's thread.
#pragma once

#include <map>
#include <vector>

#include "process/mappings.hpp"
#include "sampler/runtime_store.hpp"
#include "walk/walker.hpp"

namespace wick::sampler {

class LateWalk : private walk::Target {
 public:
  LateWalk(const wick_late_walk_record& record, FileStore& files, RuntimeStore& runtimes)
      : record_(record), files_(&files), runtimes_(&runtimes) {}

  void add(const wick_mapping& mapping) { mappings_.push_back(mapping); }
  void add_page(uint64_t address, std::span<const uint8_t> bytes);

  // Whether this is the rest of that sample.
  bool continues(const wick_sample_record& sample) const;

  wick_walk_status finish(const wick_process_key& process, std::vector<uint64_t>& frames);

 private:
  bool read(uint64_t address, std::span<uint8_t> into) override;
  bool read_heap(uint64_t address, std::span<uint8_t> into) override;
  const wick_runtime* runtime() override;
  wick_walk_status find_code(uint64_t address, wick_code& code) override;

  const wick_mapping* mapping_at(uint64_t address);
  const wick_mapping* ask_proc(uint64_t address);

  wick_late_walk_record record_;
  FileStore* files_;
  RuntimeStore* runtimes_;
  wick_process_key process_{};
  RuntimeStore::Entry* hosted_ = nullptr;
  bool inspected_ = false;
  std::vector<wick_mapping> mappings_;
  std::map<uint64_t, std::vector<uint8_t>> pages_;
  std::optional<std::vector<process::CodeMapping>> listed_by_proc_;
};

}  // namespace wick::sampler
