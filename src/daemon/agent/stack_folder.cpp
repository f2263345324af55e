#include "agent/stack_folder.hpp"

#include "base/text.hpp"
#include "profile/markers.hpp"

namespace wick::agent {
namespace {

WalkStatus status_of(wick_walk_status status) {
  switch (status) {
    case WICK_WALK_MORE:
    case WICK_WALK_NOT_MINE:
    case WICK_WALK_ROOT:
      return WalkStatus::Whole;
    case WICK_WALK_TRUNCATED:
      return WalkStatus::Truncated;
    case WICK_WALK_NEEDS_TABLE:
      return WalkStatus::TableNotReady;
    case WICK_WALK_NO_UNWIND_INFO:
      return WalkStatus::NoUnwindInfo;
    case WICK_WALK_UNSUPPORTED_RULE:
      return WalkStatus::UnsupportedRule;
    case WICK_WALK_UNREADABLE_STACK:
      return WalkStatus::UnreadableStack;
    case WICK_WALK_BAD_ADDRESS:
      return WalkStatus::BadReturnAddress;
    case WICK_WALK_BAD_RUNTIME_FRAME:
      return WalkStatus::UnreadableRuntimeFrame;
    case WICK_WALK_32_BIT:
      return WalkStatus::Process32Bit;
    case WICK_WALK_UNREAD_RUNTIME:
      return WalkStatus::UnreadRuntime;
  }
  return WalkStatus::Incomplete;
}

}  // namespace

Profile StackFolder::fold(const StackCounts& counts, ProfileType type) {
  const int64_t scale = type == ProfileType::Cpu ? period_ns_ : 1;
  const FrameId idle = raw_.frames.frame(idle_marker);
  SampleWeights weights;
  bool are_goroutines = type == ProfileType::Threads;
  for (const auto& [stack, tally] : counts) {
    if (stack.type != type) continue;
    const auto status = assemble(stack);
    if (!status) continue;
    raw_.frames.add(frames_, tally.value * scale, {*status, stack.labels},
                    timings_of(tally, scale));
    // Idle time is what the work leaves over, so it adds no noise of its own.
    if (frames_.back() != idle) weights.add(tally.weights);
    are_goroutines &= stack.runtime == FrameKind::Go;
  }
  Profile profile = raw_.frames.take_samples();
  const std::string unit(facts_of(type).unit);
  int64_t period = type == ProfileType::Cpu ? 0 : weights.rounded();
  if (period == 0) period = unit == "nanoseconds" ? period_ns_ : 1;
  profile.value_type = {type, unit, period, are_goroutines};
  profile.start = raw_.start;
  profile.duration = raw_.duration;
  return profile;
}

std::optional<WalkStatus> StackFolder::assemble(const RawStack& stack) {
  const WalkStatus status = status_of(stack.status);
  frames_ = {process_frame(stack.process_name)};
  if (status != WalkStatus::Whole)
    frames_.push_back(raw_.frames.frame(marker(walk_marker(status))));
  for (size_t i = stack.words.size(); i-- > 0;) {
    const uint64_t key = stack.key_at(i);
    if (kind_of(key) != WICK_FRAME_NAMED) {
      names_.append(i + 1 < stack.words.size() ? stack.key_at(i + 1) : 0, key, frames_);
    } else {
      const auto named = raw_.named.find(key);
      frames_.push_back(named != raw_.named.end() ? named->second
                                                  : raw_.frames.frame(anonymous_code));
    }
  }
  marks_.fold_probe(frames_);
  if (stack.is_wait && !marks_.add(frames_, stack.type, stack.held_by, stack.runtime)) {
    return std::nullopt;
  }
  if (frames_.size() <= WICK_MAX_FRAMES) return status;
  // The server cuts a deeper stack at the leaf, silently. Cutting it here keeps the leaf, marks the
  // cut, and leaves history and server the same.
  frames_.erase(frames_.begin() + 2, frames_.end() - (WICK_MAX_FRAMES - 2));
  frames_[1] = raw_.frames.frame(marker(walk_marker(WalkStatus::Truncated)));
  return WalkStatus::Truncated;
}

FrameId StackFolder::process_frame(const std::string& name) {
  if (!last_process_ || last_process_->first != name) {
    const FrameText named{.name = name, .kind = FrameKind::Process};
    last_process_ = {name, raw_.frames.frame(trim(name).empty() ? unnamed_process : named)};
  }
  return last_process_->second;
}

// A wait's moment is its end, or the window's last millisecond if it went on.
std::span<const SampleTiming> StackFolder::timings_of(const Tally& tally, int64_t scale) {
  const int64_t last = (raw_.duration - Duration(1)) / std::chrono::milliseconds(1);
  timings_.clear();
  for (uint32_t at = tally.first_timing; at != RawTiming::none; at = raw_.timings[at].next) {
    const RawTiming& timing = raw_.timings[at];
    const auto moment = static_cast<uint32_t>(std::min<int64_t>(timing.millisecond, last));
    const uint32_t later =
        std::min(timing.millisecond - moment, std::max(timing.waited_ms, 1U) - 1);
    timings_.push_back({moment, timing.thread, timing.value * scale,
                        timing.span != 0 ? raw_.frames.span(raw_.spans[timing.span - 1]) : 0,
                        timing.waited_ms - later});
  }
  return timings_;
}

}  // namespace wick::agent
