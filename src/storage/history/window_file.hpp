// One window as bytes. Any thread. A file, and each part once decompressed, is at most 64 MiB.
//
//   "WICKHIST", u32 version    the same in every version; integers are little-endian
//   u32 CRC-32                 of all that follows
//   u32 size, Index            a zstd frame
//   Stacks, for each profile   a zstd frame each, so that a reader can skip it
#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"
#include "profile/window.hpp"

namespace wick::history {

constexpr uint32_t format_version = 1;
constexpr size_t max_window_bytes = 64 << 20;

// What is known of a profile without decompressing its stacks.
struct Summary {
  Labels labels;
  ValueType value_type;
  WallTime start;
  Duration duration{};
  int64_t total = 0;
};

[[nodiscard]] Result<std::string> encode_window(const Window& window);

class WindowFile {
 public:
  // Damage is an Invalid error. A newer format is a Rejected one: the file may well be sound.
  [[nodiscard]] static Result<WindowFile> parse(std::string bytes);

  const std::vector<Summary>& summaries() const { return summaries_; }
  const std::vector<Gap>& gaps() const { return gaps_; }
  size_t size() const { return bytes_.size(); }

  // The same bytes always give the same samples in the same order.
  [[nodiscard]] Result<Profile> profile(size_t index) const;

 private:
  std::string bytes_;
  std::vector<Summary> summaries_;
  std::vector<Gap> gaps_;
  std::vector<size_t> offsets_;  // where each profile's stacks start, and where the last end
};

}  // namespace wick::history
