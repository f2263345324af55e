// Walks the threads of one process from outside, while they are off the CPU. Nothing keeps a thread
// from waking meanwhile, so the caller checks afterwards. Holds up to 16 pages of the process, and
// only during a walk. The collector's thread.
#pragma once

#include <array>

#include "sampler/process_code.hpp"

namespace wick::sampler {

class RestingWalk : public ProcessCode {
 public:
  RestingWalk(const wick_thread_record& thread, FileStore& files, RuntimeStore& runtimes,
              sandbox::Reader& reader);

  const wick_process_key& process() const { return key_; }

  wick_walk_status walk(const wick_thread_start& start, std::vector<uint64_t>& frames,
                        walk::Chain& chain, uint64_t context_kind = WICK_CONTEXT_NONE);

  const runtime::Memory& memory() const { return memory_; }

  bool read(uint64_t address, std::span<uint8_t> into) override;

 private:
  struct Page {
    uint64_t address = 0;
    std::array<uint8_t, WICK_PAGE_BYTES> bytes{};
  };

  const Page* page_at(uint64_t address);

  wick_process_key key_;
  runtime::Memory memory_;
  uint64_t first_frame_ = 0;
  std::vector<Page> pages_;
};

}  // namespace wick::sampler
