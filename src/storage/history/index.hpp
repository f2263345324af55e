// What a history file says of its windows and profiles without their stacks. Plain data.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "history/section.hpp"
#include "profile/window.hpp"

namespace wick::history {

struct Series {
  Labels labels;
  ValueType value_type;
  std::set<std::string> sample_keys;  // of the labels that its samples have

  std::string_view service() const;
};

// One series in one window.
struct ProfileEntry {
  uint32_t series = 0;
  uint32_t part = 0;
  uint32_t position = 0;  // among the profiles of that part
  WallTime start;
  Duration duration{};
  int64_t total = 0;

  // Queries add and subtract its times.
  bool has_possible_time() const;
};

struct WindowEntry {
  WallTime start;
  Duration duration{};
  std::vector<ProfileEntry> profiles;
  std::vector<uint32_t> gaps;
};

struct Section {
  uint64_t offset = 0;  // in the file
  uint32_t size = 0;
  uint32_t checksum = 0;
};

struct PartEntry {
  Section stacks;
  Section samples;
  uint32_t profiles = 0;
};

struct Index {
  std::vector<Series> series;
  std::vector<Gap> gaps;
  std::vector<WindowEntry> windows;  // in the order of writing
  std::vector<PartEntry> parts;

  // A profile with no samples.
  Profile heading(const ProfileEntry& entry) const;
};

[[nodiscard]] Result<std::string> encode_index(const Index& index, SectionPacker& packer);

// The parts' sections must fill the file from `first_offset` up to `end_offset`.
[[nodiscard]] Result<Index> decode_index(std::string_view section, uint64_t first_offset,
                                         uint64_t end_offset);

}  // namespace wick::history
