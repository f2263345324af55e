#include "cli/recording.hpp"

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "profile/markers.hpp"

namespace wick::cli {
namespace {

constexpr size_t max_recorded_frames = 64 << 20;
constexpr size_t max_recorded_stacks = 4 << 20;

Profile by_process(const Profile& profile) {
  ProfileBuilder builder;
  const FrameId cut = builder.frame(marker(walk_marker(WalkStatus::Truncated)));
  for (const Sample& sample : profile.samples) {
    builder.add(std::array{builder.frame(profile.text(profile.stack(sample).front())), cut},
                sample.value, {WalkStatus::Truncated});
  }
  Profile shallow = std::move(builder).finish();
  shallow.labels = profile.labels;
  shallow.value_type = profile.value_type;
  return shallow;
}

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
    default:
      return {};
  }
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
    merger_ = {};
    start_ = window.start + window.duration;
  }
  for (const Profile& profile : window.profiles) {
    if (wanted(profile)) merge(profile);
  }
}

void Recording::merge(const Profile& profile) {
  const bool has_room =
      merger_.frames() < max_recorded_frames && merger_.stacks() < max_recorded_stacks;
  const Result<> added = has_room
                             ? merger_.add_with_timings(profile, start_.value_or(profile.start))
                             : merger_.add(by_process(profile));
  if (!added) log::warning("samples are left out: {}", added.error().message);
}

Result<Profile> Recording::finish() {
  if (merger_.empty()) {
    if (!gaps_.empty()) return fail(ErrorKind::NoData, "{}", gaps_.explanation());
    return fail(ErrorKind::NoData, "no samples: {}", why_nothing(facts_.type));
  }
  const WallTime start = start_.value_or(wall_now());
  return std::exchange(merger_, {}).finish({start, start + duration_}).profile;
}

}  // namespace wick::cli
