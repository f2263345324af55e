#include "cli/recording.hpp"

#include <algorithm>
#include <array>

namespace wick::cli {
namespace {

constexpr size_t max_recorded_frames = 64 << 20;

std::string_view why_nothing(ProfileType type) {
  switch (type) {
    case ProfileType::Cpu:
      return "nothing in scope used enough CPU; record for longer or raise --rate";
    case ProfileType::OffCpu:
    case ProfileType::Wall:
      return "no thread in scope was seen to wait; record for longer";
    case ProfileType::Contention:
    case ProfileType::ContentionCount:
      return "no thread in scope was seen to wait for a lock";
    case ProfileType::Threads:
      return "nothing in scope was alive at a snapshot, which is taken each second and at the end";
    case ProfileType::MemoryGrowth:
      return "nothing in scope touched enough new memory; record for longer";
    case ProfileType::Alloc:
      return "nothing in scope allocated enough; record for longer";
    case ProfileType::InUse:
      return "nothing in scope held a sampled allocation at a snapshot, which is taken each "
             "second and at the end";
  }
  return {};
}

}  // namespace

void Recording::add(const Window& window) {
  for (const Gap& gap : window.gaps) gaps_.note(gap);
  const auto wanted = [this](const Profile& profile) {
    return profile.value_type.type == facts_.type && !profile.samples.empty();
  };
  if (!facts_.is_level) {
    if (!start_) start_ = window.start;
    duration_ += window.duration;
  } else if (std::ranges::any_of(window.profiles, wanted)) {
    builder_ = {};
    labels_.reset();
    start_ = window.start + window.duration;
  }
  for (const Profile& profile : window.profiles) {
    if (wanted(profile)) merge(profile);
  }
}

void Recording::merge(const Profile& profile) {
  if (!labels_) labels_ = profile.labels;
  std::erase_if(*labels_, [&](const auto& label) {
    const auto theirs = profile.labels.find(label.first);
    return theirs == profile.labels.end() || theirs->second != label.second;
  });
  value_type_ = profile.value_type;
  if (builder_.profile().stack_frames.size() < max_recorded_frames) return builder_.add(profile);
  for (const Sample& sample : profile.samples) {
    builder_.add(std::array{builder_.frame(profile.name(profile.stack(sample).front())),
                            builder_.frame("[truncated]")},
                 sample.value);
  }
}

Result<Profile> Recording::finish() {
  Profile profile = std::exchange(builder_, {}).finish();
  if (profile.samples.empty()) {
    if (!gaps_.empty()) return fail(ErrorKind::NoData, "{}", gaps_.explanation());
    return fail(ErrorKind::NoData, "no samples: {}", why_nothing(facts_.type));
  }
  profile.labels = labels_.value_or(Labels());
  profile.value_type = value_type_;
  profile.start = start_.value_or(wall_now());
  profile.duration = duration_;
  return profile;
}

}  // namespace wick::cli
