// Small windows, and history as text, for the tests of this folder.
#pragma once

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

struct Contents {
  history::ReadReport report;
  std::vector<Profile> profiles;
};

inline Contents contents_of(const std::string& state_dir,
                            const history::Selection& selection = {}) {
  Contents contents;
  contents.report = must(history::read(state_dir, selection, [&](Profile profile) {
    contents.profiles.push_back(std::move(profile));
  }));
  return contents;
}

}  // namespace wick::test
