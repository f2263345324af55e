// The unwind tables that the kernel reads, in segments of 1 MiB that are added as they fill.
// At its own limit, WICK_MAX_SEGMENTS or WICK_MAX_CHUNKS, or when the kernel gives no more memory,
// the oldest segment goes, and whatever in it is still needed is built again. The collector's
// thread.
#pragma once

#include <deque>
#include <map>

#include "sampler/program.hpp"
#include "sampler/shared_map.hpp"
#include "unwind/chunk.hpp"
#include "wick/table.h"

namespace wick::sampler {

class TableStore {
 public:
  TableStore(const Maps& maps, uint64_t max_bytes);

  // Adding a segment waits for the kernel, so the first is best added before sampling starts.
  [[nodiscard]] Result<> add_segment();

  [[nodiscard]] Result<> add(wick_chunk_key key, const unwind::Chunk& chunk);

  // Null if that chunk is not stored.
  const wick_rule* find_rule(uint32_t file_id, uint64_t file_offset) const;

  void remove_file(uint32_t file_id);

  // Frees segments that removed files have left mostly empty.
  void trim();

  size_t segment_count() const { return segments_.size(); }
  uint64_t evicted_chunks() const { return evicted_chunks_; }

 private:
  struct Segment {
    uint32_t slot = 0;
    SharedMap<wick_segment> memory;
    uint32_t used_words = 0;
  };
  using Chunks = std::map<std::pair<uint32_t, uint32_t>, wick_chunk>;

  Chunks::iterator remove_chunk(Chunks::iterator chunk);
  void remove_segment(uint32_t slot);

  Maps maps_;
  size_t max_segments_;
  std::deque<Segment> segments_;  // oldest first
  Chunks chunks_;
  uint64_t evicted_chunks_ = 0;
};

}  // namespace wick::sampler
