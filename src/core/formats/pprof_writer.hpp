// Encodes some or all samples of a profile as pprof, with only the frames and texts that they use.
// One thread. Besides its output it keeps a few words for each frame and text of the profile.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/proto_writer.hpp"
#include "formats/pprof_types.hpp"
#include "profile/position_index.hpp"
#include "profile/profile.hpp"

namespace wick::formats {

struct PprofHeader {
  std::vector<PprofType> sample_types;  // the first is the default
  PprofType period_type;
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  Labels labels;
  std::string_view first_string;  // in the table, whether or not anything uses it
};

class PprofWriter {
 public:
  // Borrows the profile. Longer texts than `max_text_bytes` are cut.
  PprofWriter(const Profile& profile, const PprofHeader& header, size_t max_text_bytes = SIZE_MAX);

  // A sample is given from the leaf: each call adds the callers of what it has so far. `frames`
  // themselves run from the outermost.
  void add_callers(std::span<const FrameId> frames);
  void add_caller(std::string_view marker);
  // With a value for each sample type.
  void end_sample(std::span<const int64_t> values);
  // Or else, one for each span that the sample was taken in and one for the rest.
  struct Details {
    std::span<const SampleLabel> labels;
    std::span<const std::string_view> ids;  // some of id_labels
    size_t most_spans = SIZE_MAX;           // the others go with the rest
    bool has_timings = false;
  };
  size_t end_samples(const Sample& sample, const Details& details);

  // Takes back the last sample and all that only it used. Only finish() may follow.
  void drop_last_sample();

  size_t bytes() const;
  std::string finish() &&;

 private:
  // Apart, since like compresses better beside like.
  enum Part : uint8_t { Samples, Locations, Functions, Rest, Strings, PartCount };
  using Sizes = std::array<size_t, PartCount>;
  using FunctionKey = std::array<uint32_t, 3>;

  void write_header(const PprofHeader& header);
  uint32_t new_string(std::string_view text);
  uint32_t string(StringId id);
  uint32_t mapping(const Frame& frame);
  uint32_t new_function(uint32_t name, uint32_t file, uint32_t start_line);
  uint32_t function(FrameId id);
  uint32_t new_location(std::span<const FrameId> frames);
  uint32_t location(std::span<const FrameId> frames);
  void begin_record(std::span<const int64_t> values);
  void add_label(uint32_t key, uint32_t value);
  void add_ids(const SpanIds& ids, std::span<const std::string_view> keys);
  void add_timings(std::span<const SampleTiming> timings);
  void end_stack();
  Sizes sizes();

  struct Chain {
    uint32_t first = 0;  // into chain_frames_
    uint32_t depth = 0;
    uint32_t location = 0;
  };
  struct Written {
    uint32_t function = 0;
    uint32_t location = 0;  // of the frame alone
  };

  const Profile& profile_;
  size_t max_text_bytes_;
  std::array<ProtoWriter, PartCount> parts_;
  Sizes before_last_{};  // the parts' sizes around the last sample
  Sizes after_last_{};
  ProtoWriter stack_;  // these three hold what is being written
  ProtoWriter record_;
  ProtoWriter field_;

  // In all of these an id of 0 is one not yet given.
  std::vector<uint32_t> strings_;  // by the profile's id
  std::vector<Written> frames_;
  std::map<std::array<uint32_t, 3>, uint32_t> mappings_;
  std::map<std::string, uint32_t, std::less<>> markers_;
  std::map<std::string, uint32_t, std::less<>> id_texts_;
  std::vector<FunctionKey> functions_;
  PositionIndex function_index_;
  std::vector<Chain> chains_;  // of inlined calls
  std::vector<FrameId> chain_frames_;
  PositionIndex chain_index_;
  uint32_t string_count_ = 0;
  uint32_t location_count_ = 0;
};

}  // namespace wick::formats
