// A profile as every layer after the symbolizer sees it: named stacks with a value each.
// Plain data; ProfileBuilder makes one and keeps it folded.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace wick {

using Labels = std::map<std::string, std::string, std::less<>>;
using StringId = uint32_t;
using FrameId = uint32_t;

// What a profile's values measure.
struct ValueType {
  std::string type = "cpu";
  std::string unit = "nanoseconds";
  int64_t period = 0;  // the value of one sample, or 0 where that is not known

  bool operator==(const ValueType&) const = default;
};

struct Frame {
  StringId name = 0;
  StringId file = 0;  // 0, the empty string, where it is not known
  uint32_t line = 0;

  bool operator==(const Frame&) const = default;
};

struct Sample {
  uint32_t first = 0;  // into Profile::stack_frames
  uint32_t depth = 0;
  int64_t value = 0;
};

struct Profile {
  Labels labels;
  ValueType value_type;
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  std::chrono::nanoseconds duration{};

  std::vector<std::string> strings = {""};  // distinct, and valid UTF-8
  std::vector<Frame> frames;                // distinct
  std::vector<FrameId> stack_frames;        // every stack, one after another
  std::vector<Sample> samples;              // one per distinct stack

  // From the root to the leaf.
  std::span<const FrameId> stack(const Sample& sample) const {
    return std::span(stack_frames).subspan(sample.first, sample.depth);
  }
  const std::string& name(FrameId frame) const { return strings[frames[frame].name]; }
  const std::string& file(FrameId frame) const { return strings[frames[frame].file]; }

  int64_t total() const {
    int64_t sum = 0;
    for (const Sample& sample : samples) sum += sample.value;
    return sum;
  }
};

// A type that was asked for and cannot be collected from a service, or else labels that its samples
// lost to the limit on series.
struct Gap {
  std::string service;
  std::string type;
  std::string reason;  // with the fix, if there is one

  auto operator<=>(const Gap&) const = default;
};

// In place of a type: the service's samples went under "other", or lost `version` and `pod`. Such
// a gap with no service stands for any.
inline constexpr const char* lost_name_gap = "service_name";
inline constexpr const char* lost_labels_gap = "version,pod";

inline bool is_of_labels(const Gap& gap) {
  return gap.type == lost_name_gap || gap.type == lost_labels_gap;
}

// What the agent collected in one interval: a profile per label set and value type.
struct Window {
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  std::chrono::nanoseconds duration{};
  std::vector<Profile> profiles;
  std::vector<Gap> gaps;
};

}  // namespace wick
