// A walk that the kernel handed over, with the mappings and stack pages that came after it.
// It is thrown away once finished, so no copy of a stack outlives its sample.
// docs/internals/late-unwinding.md explains the method.
// The kernel bounds its size: 256 mappings and 71 pages. The collector's thread.
#pragma once

#include <map>
#include <vector>

#include "sampler/process_code.hpp"

namespace wick::sampler {

class LateWalk : public ProcessCode {
 public:
  LateWalk(const wick_late_walk_record& record, FileStore& files, RuntimeStore& runtimes)
      : ProcessCode(record.ids, files, runtimes), record_(record) {}

  void add_page(uint64_t address, std::span<const uint8_t> bytes);

  // Whether this is the rest of that sample.
  bool continues(const wick_sample_record& sample) const;

  wick_walk_status finish(const wick_process_key& process, std::vector<uint64_t>& frames);

  // Roughly what it holds.
  size_t bytes() const {
    return pages_.size() * WICK_PAGE_BYTES + heap_.size() * 128 +
           mapping_count() * sizeof(wick_mapping);
  }

  bool read(uint64_t address, std::span<uint8_t> into) override;
  // What an earlier attempt has read stands, since the process may have reused that memory.
  bool read_heap(uint64_t address, std::span<uint8_t> into) override;

 private:
  wick_late_walk_record record_;
  std::map<uint64_t, std::vector<uint8_t>> pages_;
  std::map<std::pair<uint64_t, size_t>, std::vector<uint8_t>> heap_;  // by address and size
};

}  // namespace wick::sampler
