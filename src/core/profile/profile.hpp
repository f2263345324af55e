// A profile as every layer after naming sees it: stacks of frames, with a value each.
// Plain data; ProfileBuilder makes one and keeps it folded.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "profile/frame.hpp"
#include "profile/span_ids.hpp"
#include "profile/types.hpp"

namespace wick {

using Labels = std::map<std::string, std::string, std::less<>>;

// What a profile's values measure.
struct ValueType {
  TypeName type;
  std::string unit = "nanoseconds";
  int64_t period = 0;  // the value of one sample, or 0 where that is not known
  // Of `threads`. Go's tools and Grafana know those by another name, so history must keep this.
  bool counts_goroutines = false;

  bool operator==(const ValueType&) const = default;
};

// How the walk of a stack ended. History stores these numbers, so new ones go at the end.
enum class WalkStatus : uint8_t {
  Whole,
  Incomplete,  // for a reason that is not known
  Truncated,
  TableNotReady,
  NoUnwindInfo,
  UnsupportedRule,
  UnreadableStack,
  BadReturnAddress,
  UnreadableRuntimeFrame,
  Process32Bit,
  UnreadRuntime,
};
inline constexpr WalkStatus last_walk_status = WalkStatus::UnreadRuntime;

struct SampleLabel {
  StringId key = 0;
  StringId value = 0;

  bool operator==(const SampleLabel&) const = default;
};
using LabelSet = std::vector<SampleLabel>;  // in the order of the keys' texts
using LabelSetId = uint32_t;

// What tells apart two samples with one stack.
struct SampleContext {
  WalkStatus status = WalkStatus::Whole;
  LabelSetId labels = 0;  // into Profile::label_sets

  bool operator==(const SampleContext&) const = default;
};

// When a part of a sample's value was taken.
struct SampleTiming {
  uint32_t millisecond = 0;  // from the profile's start
  uint32_t thread = 0;       // its id, or 0 if that is not known
  int64_t value = 0;
  uint32_t span = 0;       // from 1 into Profile::spans, or 0 outside any span
  uint32_t waited_ms = 0;  // of a wait: how long it had lasted by then, rounded up

  auto operator<=>(const SampleTiming&) const = default;
};

struct Sample {
  uint32_t first = 0;  // into Profile::stack_frames
  uint32_t depth = 0;
  int64_t value = 0;
  SampleContext context;
  uint32_t first_timing = 0;  // into Profile::sample_timings
  uint32_t timings = 0;
};

struct Profile {
  Labels labels;
  ValueType value_type;
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  std::chrono::nanoseconds duration{};

  std::vector<std::string> strings = {""};          // distinct, and valid UTF-8
  std::vector<Frame> frames;                        // distinct
  std::vector<FrameId> stack_frames;                // every stack, one after another
  std::vector<Sample> samples;                      // one for each distinct stack and context
  std::vector<LabelSet> label_sets = {LabelSet()};  // distinct
  std::vector<SampleTiming> sample_timings;         // only a window or a recording has them
  std::vector<SpanIds> spans;

  // From the root to the leaf.
  std::span<const FrameId> stack(const Sample& sample) const {
    return std::span(stack_frames).subspan(sample.first, sample.depth);
  }
  // In order. Their values add up to the sample's, less what had no moment of its own.
  std::span<const SampleTiming> timings(const Sample& sample) const {
    return std::span(sample_timings).subspan(sample.first_timing, sample.timings);
  }
  const std::string& name(FrameId frame) const { return strings[frames[frame].name]; }
  const std::string& file(FrameId frame) const { return strings[frames[frame].file]; }
  FrameText text(FrameId frame) const {
    return frames[frame].with_texts([this](StringId id) { return std::string_view(strings[id]); });
  }

  int64_t total() const {
    int64_t sum = 0;
    for (const Sample& sample : samples) sum += sample.value;
    return sum;
  }
};

}  // namespace wick
