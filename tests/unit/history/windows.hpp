// Windows, and history as text, for the tests of this folder.
#pragma once

#include <random>
#include <set>
#include <string>
#include <vector>

#include "history/reader.hpp"
#include "profile/builder.hpp"
#include "support/catch.hpp"

namespace wick::test {

// Fifteen seconds of the services "api" and "db".
inline Window window_at(WallTime start) {
  Window window{start, std::chrono::seconds(15)};
  for (const char* service : {"api", "db"}) {
    ProfileBuilder builder;
    builder.add(std::vector{builder.frame(service), builder.frame("größe", "a.c", 7)}, 30);
    builder.add(std::vector{builder.frame(service)}, 10);
    Profile& profile = window.profiles.emplace_back(std::move(builder).finish());
    profile.labels = {{"service_name", service}};
    profile.value_type.period = 10;
    profile.start = start;
    profile.duration = window.duration;
  }
  return window;
}

// Every field of the model is in use. The same seed gives the same window.
inline Window varied_window(WallTime start, uint32_t seed, int samples = 20) {
  std::minstd_rand random(seed + 1);
  const auto below = [&random](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Window window{start, std::chrono::seconds(15)};
  for (uint32_t series = 0; series < 6; ++series) {
    if (below(5) == 0) continue;
    ProfileBuilder builder;
    for (int count = 0; count < samples; ++count) {
      std::vector<FrameId> stack(below(7));
      for (FrameId& frame : stack) {
        const uint32_t function = below(9);
        const std::string name = fmt::format("f{}", function);
        frame = builder.frame({name, function % 2 == 0 ? "a.py" : "", below(3), function, below(2),
                               "/bin/app", function > 4 ? "ab12" : "",
                               static_cast<FrameKind>(function), function == 0, below(2) == 0});
      }
      const SampleTiming timing{
          below(15'000), below(3), int64_t{10} * (1 + below(3)),
          below(2) == 0 ? 0
                        : builder.span({.trace = {1}, .span = {static_cast<uint8_t>(below(9))}}),
          below(2)};
      const Labels labels = below(3) == 0 ? Labels{{"thread", std::to_string(below(4))}} : Labels();
      builder.add(stack, timing.value,
                  {static_cast<WalkStatus>(below(4)), builder.label_set(labels)},
                  {&timing, below(4) == 0 ? 0U : 1U});
    }
    Profile& profile = window.profiles.emplace_back(std::move(builder).finish());
    profile.labels = {{"service_name", series % 2 == 0 ? "api" : "db"},
                      {"pod", std::to_string(series / 2)}};
    profile.value_type = {series < 4 ? ProfileType::Cpu : ProfileType::Threads, "nanoseconds", 10,
                          series == 5};
    profile.start = start;
    profile.duration = window.duration;
  }
  if (below(3) == 0) window.gaps.push_back({"api", ProfileType::InUse, std::to_string(below(2))});
  if (below(3) == 0) window.gaps.push_back({"db", {}, "short of series", LostLabels::ServiceName});
  return window;
}

inline std::string spelled_out(const Profile& profile) {
  std::string text = fmt::format("{}+{} {}/{}/{}", format_utc(profile.start),
                                 format_duration(profile.duration), profile.value_type.type.text(),
                                 profile.value_type.unit, profile.value_type.period);
  for (const auto& [name, value] : profile.labels) text += fmt::format(" {}={}", name, value);
  for (const Sample& sample : profile.samples) {
    text += " |";
    for (const FrameId id : profile.stack(sample)) {
      text += fmt::format(" {}@{}:{}", profile.name(id), profile.file(id), profile.frames[id].line);
    }
    text += fmt::format(" {}", sample.value);
  }
  return text;
}

// With all that format 1 did not have.
inline std::string spelled_out_in_full(const Profile& profile) {
  std::string text = spelled_out(profile) + (profile.value_type.counts_goroutines ? " go" : "");
  for (const Sample& sample : profile.samples) {
    text += fmt::format(" | {}", static_cast<int>(sample.context.status));
    for (const FrameId id : profile.stack(sample)) {
      const FrameText frame = profile.text(id);
      text += fmt::format(" {},{},{},{},{},{:d}{:d}", frame.start_line, frame.column, frame.binary,
                          frame.build_id, static_cast<int>(frame.kind), frame.is_unnamed,
                          frame.is_inlined);
    }
    for (const auto [key, value] : profile.label_sets[sample.context.labels]) {
      text += fmt::format(" {}={}", profile.strings[key], profile.strings[value]);
    }
    for (const auto [millisecond, thread, value, span, waited] : profile.timings(sample)) {
      text += fmt::format(" {}@{}ms/{}/{}/{}", value, millisecond, thread, waited,
                          span != 0 ? profile.spans[span - 1].label("span_id") : "");
    }
  }
  return text;
}

struct Contents {
  history::ReadReport report;
  std::vector<Profile> profiles;
  std::multiset<std::string> facts;  // every profile and gap, as text
};

inline Contents contents_of(const std::string& state_dir, history::Selection selection = {}) {
  Contents contents;
  selection.state_dir = state_dir;
  selection.on_gap = [&](const Gap& gap, WallTime start) {
    contents.facts.insert(format_utc(start) + describe(gap));
  };
  contents.report = must(history::read_profiles(selection, [&](Profile profile) {
    contents.facts.insert(spelled_out_in_full(profile));
    contents.profiles.push_back(std::move(profile));
    return Result<>();
  }));
  return contents;
}

inline Result<std::optional<history::Coverage>> coverage_of(const std::string& state_dir) {
  const auto nothing = [](const auto&...) { return Result<>(); };
  return TRY(history::read_index({state_dir, WallTime::max()}, nothing)).coverage;
}

}  // namespace wick::test
