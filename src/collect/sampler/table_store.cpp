#include "sampler/table_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace wick::sampler {
namespace {

// Rounded up, so that the next chunk's rules are aligned.
uint32_t words_for(size_t rules, size_t rows) {
  return static_cast<uint32_t>((rules + (rows + WICK_RULE_WORDS - 1) / WICK_RULE_WORDS) *
                               WICK_RULE_WORDS);
}

Fd create_segment() {
  const bpf_map_create_opts options{.sz = sizeof options, .map_flags = BPF_F_MMAPABLE};
  return Fd(bpf_map_create(BPF_MAP_TYPE_ARRAY, "wick_segment", sizeof(uint32_t),
                           sizeof(wick_segment), 1, &options));
}

}  // namespace

TableStore::TableStore(const Maps& maps, uint64_t max_bytes)
    : maps_(maps),
      max_segments_(std::clamp<uint64_t>(max_bytes / sizeof(wick_segment), 1, WICK_MAX_SEGMENTS)) {}

Result<> TableStore::add_segment() {
  if (segments_.size() == max_segments_) remove_segment(segments_.front().slot);
  const Fd map = create_segment();
  if (!map) {
    const Failure failure = fail_errno("cannot create an unwind table");
    // The kernel frees this a moment later, in time for the next late walk.
    if (segments_.size() > 1) remove_segment(segments_.front().slot);
    return failure;
  }
  uint32_t slot = 0;
  while (std::ranges::count(segments_, slot, &Segment::slot) != 0) ++slot;
  auto memory = TRY(share_map<wick_segment>(map.get()));
  const int fd = map.get();
  if (bpf_map_update_elem(maps_.segments, &slot, &fd, BPF_ANY) != 0) {
    return fail_errno("cannot install an unwind table");
  }
  segments_.push_back({slot, std::move(memory)});
  return {};
}

Result<> TableStore::add(wick_chunk_key key, const unwind::Chunk& chunk) {
  while (chunks_.size() >= WICK_MAX_CHUNKS) remove_segment(segments_.front().slot);
  const uint32_t words = words_for(chunk.rules.size(), chunk.rows.size());
  if (segments_.empty() || segments_.back().used_words + words > WICK_SEGMENT_WORDS) {
    TRY(add_segment());
  }
  Segment& segment = segments_.back();
  const wick_chunk place{
      .segment = segment.slot,
      .first_rule = static_cast<uint32_t>(segment.used_words / WICK_RULE_WORDS),
      .first_row = segment.used_words + words_for(chunk.rules.size(), 0),
      .row_count = static_cast<uint32_t>(chunk.rows.size()),
  };
  std::memcpy(&segment.memory->rules[place.first_rule], chunk.rules.data(),
              chunk.rules.size() * sizeof(wick_rule));
  std::ranges::copy(chunk.rows, &segment.memory->rows[place.first_row]);
  if (bpf_map_update_elem(maps_.chunks, &key, &place, BPF_ANY) != 0) {
    return fail_errno("cannot publish an unwind table");
  }
  segment.used_words += words;
  chunks_[{key.file_id, key.index}] = place;
  return {};
}

const wick_rule* TableStore::find_rule(uint32_t file_id, uint64_t file_offset) const {
  const auto found = chunks_.find({file_id, file_offset >> WICK_CHUNK_BITS});
  if (found == chunks_.end()) return nullptr;
  const auto segment = std::ranges::find(segments_, found->second.segment, &Segment::slot);
  return wick_chunk_rule(segment->memory.get(), &found->second, file_offset);
}

void TableStore::remove_file(uint32_t file_id) {
  auto chunk = chunks_.lower_bound({file_id, 0});
  while (chunk != chunks_.end() && chunk->first.first == file_id) chunk = remove_chunk(chunk);
}

void TableStore::trim() {
  std::array<uint32_t, WICK_MAX_SEGMENTS> live_words{};
  for (const auto& [key, place] : chunks_) {
    live_words[place.segment] +=
        place.first_row + place.row_count - place.first_rule * WICK_RULE_WORDS;
  }
  // The newest is still being filled.
  for (size_t i = segments_.size(); i-- > 1;) {
    const uint32_t slot = segments_[i - 1].slot;
    if (live_words[slot] < WICK_SEGMENT_WORDS / 4) remove_segment(slot);
  }
}

TableStore::Chunks::iterator TableStore::remove_chunk(Chunks::iterator chunk) {
  const wick_chunk_key key{chunk->first.first, chunk->first.second};
  bpf_map_delete_elem(maps_.chunks, &key);
  return chunks_.erase(chunk);
}

void TableStore::remove_segment(uint32_t slot) {
  for (auto chunk = chunks_.begin(); chunk != chunks_.end();) {
    const bool goes = chunk->second.segment == slot;
    evicted_chunks_ += goes ? 1 : 0;
    chunk = goes ? remove_chunk(chunk) : std::next(chunk);
  }
  // Memory is never reused: the kernel frees it once no running walk can see it.
  bpf_map_delete_elem(maps_.segments, &slot);
  segments_.erase(std::ranges::find(segments_, slot, &Segment::slot));
}

}  // namespace wick::sampler
