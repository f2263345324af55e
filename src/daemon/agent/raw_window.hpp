// One interval's stacks, counted but not yet named. The collector fills it and hands it to the
// reporter.
#pragma once

#include <tsl/robin_map.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/memory_ceiling.hpp"
#include "base/hash.hpp"
#include "base/time.hpp"
#include "profile/builder.hpp"
#include "profile/sample_weight.hpp"
#include "profile/types.hpp"
#include "profile/window.hpp"
#include "sampler/sink.hpp"
#include "wick/walk_state.h"

namespace wick::agent {

struct RawStack {
  std::string process_name;
  wick_walk_status status = WICK_WALK_ROOT;
  ProfileType type = ProfileType::Cpu;
  bool is_wait = false;
  sampler::Holder held_by = sampler::Holder::None;
  FrameKind runtime = FrameKind::Native;  // as found in the process, whatever its labels say
  size_t kernel_frames = 0;
  std::vector<uint64_t> words;  // from the leaf: the kernel's addresses, then the user frames
  LabelSetId labels = 0;        // in RawWindow::frames

  bool operator==(const RawStack&) const = default;

  std::span<const uint64_t> kernel() const { return std::span(words).first(kernel_frames); }
  std::span<const uint64_t> user() const { return std::span(words).subspan(kernel_frames); }

  // What the word at `index` is named by. All of the kernel's but the first are return addresses.
  uint64_t key_at(size_t index) const {
    return words[index] - (index > 0 && index < kernel_frames ? 1 : 0);
  }
};

struct RawStackHash {
  size_t operator()(const RawStack& stack) const {
    return hash_bytes(std::span(stack.words)) + stack.labels;
  }
};

// A stack's timings are a list through RawWindow::timings, so one costs no allocation of its own.
struct RawTiming {
  static constexpr uint32_t none = UINT32_MAX;

  uint32_t next = none;
  uint32_t millisecond = 0;  // from the window's start
  int64_t value = 0;
  uint32_t thread = 0;
  uint32_t span = 0;  // from 1 into RawWindow::spans
  uint32_t waited_ms = 0;
};

struct Tally {
  int64_t value = 0;
  uint32_t first_timing = RawTiming::none;
  uint32_t last_timing = RawTiming::none;
  SampleWeights weights;
};

using StackCounts = std::unordered_map<RawStack, Tally, RawStackHash>;

inline int64_t cpu_samples(const StackCounts& counts) {
  int64_t samples = 0;
  for (const auto& [stack, tally] : counts)
    samples += stack.type == ProfileType::Cpu ? tally.value : 0;
  return samples;
}

struct RawFile {
  std::shared_ptr<const sampler::MappedFile> mapped;  // null if the sampler has forgotten it
  bool holds_runtime = false;
};

struct RawWindow {
  WallTime start;
  Duration duration{};
  Detail detail;
  std::map<Labels, StackCounts> series;                       // every type together
  std::vector<std::pair<const StackCounts*, uint32_t>> pids;  // of each, until they are limited
  std::set<Gap> gaps;
  std::map<std::string, std::string> unread_spans;  // as in a Window
  std::unordered_map<uint32_t, RawFile> files;      // by id
  std::vector<RawTiming> timings;
  std::vector<SpanIds> spans;
  // The frames that runtimes have named, and their ids by word. The reporter adds the rest.
  ProfileBuilder frames;
  tsl::robin_map<uint64_t, FrameId, BytesHash> named;

  // Both are of this window. `more` gives up its timings.
  void add(Tally& tally, const Tally& more) {
    tally.value += more.value;
    tally.weights.add(more.weights);
    if (more.first_timing == RawTiming::none) return;
    const bool is_first = tally.first_timing == RawTiming::none;
    (is_first ? tally.first_timing : timings[tally.last_timing].next) = more.first_timing;
    tally.last_timing = more.last_timing;
  }
};

inline wick_frame_kind kind_of(uint64_t frame) {
  return static_cast<wick_frame_kind>(frame >> WICK_FRAME_KIND_SHIFT);
}

inline uint32_t file_id_of(uint64_t frame) {
  return static_cast<uint32_t>((frame & WICK_FRAME_PAYLOAD_MASK) >> WICK_FRAME_OFFSET_BITS);
}

}  // namespace wick::agent
