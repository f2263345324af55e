#include "query/episodes.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "profile/markers.hpp"
#include "query/functions/subject.hpp"

namespace wick::query {
namespace {

using std::chrono::milliseconds;

constexpr size_t max_episodes = 10;
constexpr size_t least_burst_samples = 3;
constexpr double most_bursts_by_chance = 0.05;
// A busy thread misses a sample now and then, when it has to share its CPU.
constexpr double longest_gap_periods = 3.5;
constexpr double least_busy_share = 0.6;

struct Moment {
  const Sample* sample = nullptr;
  const SampleTiming* timing = nullptr;
};

// By thread, and then by time.
std::vector<Moment> moments_of(const Profile& profile) {
  std::vector<Moment> moments;
  for (const Sample& sample : profile.samples) {
    for (const SampleTiming& timing : profile.timings(sample)) {
      if (timing.thread != 0) moments.push_back({&sample, &timing});
    }
  }
  std::ranges::sort(moments, {}, [](const Moment& each) {
    return std::pair(each.timing->thread, each.timing->millisecond);
  });
  return moments;
}

Episode episode_of(const Profile& profile, const Moment& moment, FrameId frame, TimeRange time) {
  const LabelSet& labels = profile.label_sets[moment.sample->context.labels];
  const uint32_t span = moment.timing->span;
  return {time,
          Site::of(profile.text(frame), Detail::Lines),
          label_value(profile.labels, service_label),
          std::string(value_in(profile, labels, thread_label)),
          std::string(value_in(profile, labels, endpoint_label)),
          span != 0 ? profile.spans[span - 1].label(trace_id_label) : ""};
}

struct Streak {
  size_t first = 0;  // these two into the moments
  size_t last = 0;
  FrameId frame = 0;
  size_t depth = 0;
};

// Of each own function, by its name's id. `counts` gets how many samples each is in.
std::vector<Streak> runs_in(const Profile& profile, std::span<const Moment> moments,
                            const Subject& subject, std::vector<size_t>& counts) {
  const double longest_gap =
      longest_gap_periods * static_cast<double>(profile.value_type.period) / 1e6;
  std::vector<Streak> runs;
  std::vector<std::optional<Streak>> open(profile.strings.size());
  const auto close = [&](const std::optional<Streak>& run) {
    if (run && run->last + 1 - run->first >= least_burst_samples) runs.push_back(*run);
  };
  for (size_t at = 0; at < moments.size(); ++at) {
    const SampleTiming& timing = *moments[at].timing;
    const bool follows = at > 0 && moments[at - 1].timing->thread == timing.thread &&
                         timing.millisecond - moments[at - 1].timing->millisecond <= longest_gap;
    size_t depth = 0;
    for (const FrameId frame : profile.stack(*moments[at].sample)) {
      std::optional<Streak>& run = open[profile.frames[frame].name];
      if (!subject.is_own(frame) || (run && run->last == at)) continue;
      ++counts[profile.frames[frame].name];
      if (!run || !follows || run->last + 1 != at)
        close(std::exchange(run, Streak{at, at, frame, ++depth}));
      run->last = at;
    }
  }
  std::ranges::for_each(open, close);
  return runs;
}

}  // namespace

std::vector<Episode> find_bursts(const Profile& profile, const ReportOptions& options) {
  const Duration period(profile.value_type.period);
  if (period <= Duration::zero() || profile.duration <= Duration::zero()) return {};
  std::vector<Moment> moments = moments_of(profile);
  std::erase_if(moments, [](const Moment& each) { return each.timing->waited_ms != 0; });
  const std::optional<Digest> whole;
  std::vector<size_t> counts(profile.strings.size());
  std::vector<Streak> runs = runs_in(profile, moments, Subject(profile, options, whole), counts);
  if (runs.empty()) return {};
  const auto [first, last] = std::ranges::minmax(
      moments | std::views::transform([](const Moment& each) { return each.timing->millisecond; }));
  const auto ticks = static_cast<double>(milliseconds(last - first) / period + 1);
  // The logarithm of how many runs as long there would be if its samples fell at random.
  const auto by_chance = [&](const Streak& run) {
    const auto count = static_cast<double>(counts[profile.frames[run.frame].name]);
    const double to_follow =
        1 - std::pow(1 - std::min(count / ticks, 1.0), std::floor(longest_gap_periods));
    return std::log(count) + static_cast<double>(run.last - run.first) * std::log(to_follow);
  };
  std::erase_if(runs, [&](const Streak& run) {
    const milliseconds length(moments[run.last].timing->millisecond -
                              moments[run.first].timing->millisecond);
    const bool is_busy = static_cast<double>(run.last - run.first) >=
                         least_busy_share * static_cast<double>(length / period);
    return !is_busy || by_chance(run) > std::log(most_bursts_by_chance);
  });
  // Of functions that share a run, the least likely is the one that is particular to it.
  std::ranges::sort(runs, {}, [&](const Streak& run) {
    return std::tuple(by_chance(run), SIZE_MAX - run.depth, run.first);
  });
  std::vector<Episode> bursts;
  std::vector<uint8_t> is_taken(moments.size());
  for (const Streak& run : runs) {
    const auto taken = std::span(is_taken).subspan(run.first, run.last + 1 - run.first);
    if (std::ranges::count(taken, 1) > 0) continue;
    std::ranges::fill(taken, 1);
    const auto known = std::ranges::find(bursts, profile.name(run.frame),
                                         [](const Episode& each) { return each.function.name; });
    if (known != bursts.end()) {
      ++known->times;
    } else if (bursts.size() < max_episodes) {
      const auto time_of = [&](size_t at) {
        return profile.start + milliseconds(moments[at].timing->millisecond);
      };
      const auto half = std::chrono::ceil<milliseconds>(period / 2);
      bursts.push_back(episode_of(profile, moments[run.first], run.frame,
                                  {time_of(run.first) - half, time_of(run.last) + half}));
    }
  }
  std::ranges::stable_sort(bursts, std::greater(),
                           [](const Episode& each) { return each.time.length(); });
  return bursts;
}

std::vector<Episode> find_longest_waits(const Profile& profile, const ReportOptions& options) {
  std::vector<Moment> moments = moments_of(profile);
  std::erase_if(moments, [&](const Moment& each) {
    return each.timing->waited_ms == 0 ||
           profile.text(profile.stack(*each.sample).back()) == idle_marker;
  });
  // A wait comes in parts, and the last has its whole length.
  std::ranges::stable_sort(moments, std::greater(), [](const Moment& each) {
    return std::pair(each.timing->waited_ms, each.timing->value);
  });
  const std::optional<Digest> whole;
  const Subject subject(profile, options, whole);
  std::vector<Episode> waits;
  std::vector<uint32_t> threads;
  for (const Moment& moment : moments) {
    if (waits.size() == max_episodes) break;
    // Waking from idleness is queued time, and the wait as a whole was no wait for anything.
    const auto stack = profile.stack(*moment.sample);
    const FrameText leaf = profile.text(stack.back());
    const bool is_ready = leaf == queued_marker || leaf == throttled_marker;
    if (is_ready && Duration(moment.timing->value) < milliseconds(moment.timing->waited_ms) / 2)
      continue;
    const WallTime end = profile.start + milliseconds(moment.timing->millisecond);
    const TimeRange time{end - milliseconds(moment.timing->waited_ms), end};
    const WallTime middle = time.from + time.length() / 2;
    bool is_listed = false;
    for (size_t at = 0; at < waits.size(); ++at)
      is_listed |=
          threads[at] == moment.timing->thread && waits[at].time.holds_window_starting(middle);
    if (is_listed) continue;
    const auto inwards = std::views::reverse(stack);
    const auto own =
        std::ranges::find_if(inwards, [&](FrameId frame) { return subject.is_own(frame); });
    waits.push_back(episode_of(profile, moment, own != inwards.end() ? *own : stack.front(), time));
    threads.push_back(moment.timing->thread);
  }
  return waits;
}

}  // namespace wick::query
