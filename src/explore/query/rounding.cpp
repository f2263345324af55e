#include "query/rounding.hpp"

#include <algorithm>
#include <utility>

#include "base/hash.hpp"
#include "profile/builder.hpp"
#include "profile/position_index.hpp"

namespace wick::query {

std::vector<Sample> converted_samples(const Profile& profile,
                                      const std::function<int64_t(int64_t)>& convert) {
  ProfileBuilder distinct;
  std::vector<FrameId> lines;  // by frame
  lines.reserve(profile.frames.size());
  for (const Frame& frame : profile.frames)
    lines.push_back(distinct.frame(Frame{frame.name, frame.file, frame.line}));
  const auto line_of = [&](FrameId frame) { return lines[frame]; };

  struct Sum {
    std::span<const FrameId> stack;
    int64_t value = 0;
    int64_t converted = 0;
  };
  std::vector<Sum> sums;
  PositionIndex index;
  std::vector<FrameId> key;
  std::vector<Sample> samples = profile.samples;
  for (Sample& sample : samples) {
    const auto stack = profile.stack(sample);
    key.resize(stack.size());
    std::ranges::transform(stack, key.begin(), line_of);
    const uint32_t found = index.find_or_add(
        hash_bytes(std::span<const FrameId>(key)), sums.size(),
        [&](uint32_t known) { return std::ranges::equal(sums[known].stack, key, {}, line_of); });
    if (found == sums.size()) sums.push_back({stack});
    Sum& sum = sums[found];
    sum.value += sample.value;
    const int64_t before = std::exchange(sum.converted, convert(sum.value));
    sample.value = sum.converted - before;
  }
  return samples;
}

}  // namespace wick::query
