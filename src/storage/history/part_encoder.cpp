#include <numeric>

#include "format2.pb.h"
#include "history/columns.hpp"
#include "history/part_codec.hpp"

namespace wick::history {
namespace {

// Samples weigh whole periods or pages, so in the unit that they share most values are 1.
template <typename... Lists>
int64_t common_unit(const Lists&... lists) {
  uint64_t unit = 0;
  const auto narrow = [&unit](const auto& list) {
    for (const auto& each : list) {
      const uint64_t value = Magnitude::of(each.value);
      if (value != unit) unit = std::gcd(unit, value);
    }
  };
  (narrow(lists), ...);
  return unit == 0 || unit > INT64_MAX ? 1 : static_cast<int64_t>(unit);
}

template <typename Field, typename Rows, typename Value>
void fill(Field* column, const Rows& rows, Value value) {
  column->Reserve(column->size() + static_cast<int>(rows.size()));
  for (const auto& row : rows) column->AddAlreadyReserved(std::invoke(value, row));
}

void encode_names(const Profile& names, format2::Stacks& stored) {
  fill(stored.mutable_text_sizes(), names.strings, &std::string::size);
  std::string& texts = *stored.mutable_texts();
  texts.reserve(std::reduce(stored.text_sizes().begin(), stored.text_sizes().end(), size_t{0}));
  for (const std::string& text : names.strings) texts += text;

  StringId name_before = 0;
  fill(stored.mutable_frame_names(), names.frames, [&](const Frame& frame) {
    return static_cast<int32_t>(frame.name - std::exchange(name_before, frame.name));
  });
  fill(stored.mutable_frame_files(), names.frames, &Frame::file);
  fill(stored.mutable_frame_binaries(), names.frames, &Frame::binary);
  fill(stored.mutable_frame_build_ids(), names.frames, &Frame::build_id);
  fill(stored.mutable_frame_start_lines(), names.frames, &Frame::start_line);
  fill(stored.mutable_frame_lines(), names.frames,
       [](const Frame& frame) { return int64_t{frame.line} - frame.start_line; });
  fill(stored.mutable_frame_columns(), names.frames, &Frame::column);
  fill(stored.mutable_frame_kinds(), names.frames, [](const Frame& frame) {
    return static_cast<uint32_t>(frame.kind) * 4 + (frame.is_inlined ? 2 : 0) +
           (frame.is_unnamed ? 1 : 0);
  });

  fill(stored.mutable_label_set_sizes(), names.label_sets, &LabelSet::size);
  for (const LabelSet& labels : names.label_sets) {
    for (const auto [key, value] : labels) {
      stored.add_labels(key);
      stored.add_labels(value);
    }
  }
}

template <typename Word>
std::string as_words(std::span<const FrameId> frames) {
  std::string bytes(frames.size() * sizeof(Word), '\0');
  char* out = bytes.data();
  for (const FrameId frame : frames) {
    const auto word = static_cast<Word>(frame);
    std::memcpy(out, &word, sizeof word);
    out += sizeof word;
  }
  return bytes;
}

}  // namespace

Result<std::string> encode_stacks(const Profile& names, const Part& part, SectionPacker& packer) {
  format2::Stacks stored;
  encode_names(names, stored);
  uint32_t depth_before = 0;
  fill(stored.mutable_stack_drops(), part.stacks.stacks(), [&](StackTable::Stack stack) {
    return std::exchange(depth_before, stack.depth) - stack.shared;
  });
  fill(stored.mutable_stack_adds(), part.stacks.stacks(),
       [](StackTable::Stack stack) { return stack.depth - stack.shared; });
  stored.set_added_frames(names.frames.size() > max_short_frames
                              ? as_words<uint32_t>(part.stacks.frames())
                              : as_words<uint16_t>(part.stacks.frames()));
  for (const auto& [series, values] : part.summaries) {
    format2::Stacks::Summary& summary = *stored.add_summaries();
    const int64_t unit = common_unit(values);
    summary.set_series(series);
    summary.set_unit(unit);
    StackId before = 0;
    fill(summary.mutable_stack_steps(), values,
         [&](StackValue each) { return each.stack - std::exchange(before, each.stack); });
    fill(summary.mutable_values(), values, [unit](StackValue each) { return each.value / unit; });
  }
  return packer.pack(stored);
}

Result<std::string> encode_samples(const Part& part, SectionPacker& packer) {
  format2::Samples stored;
  for (const auto& [samples, timings, spans] : part.profiles) {
    fill(stored.mutable_timing_threads(), timings, &SampleTiming::thread);
    fill(stored.mutable_timing_spans(), timings, &SampleTiming::span);
    fill(stored.mutable_timing_waits(), timings, &SampleTiming::waited_ms);
    stored.add_span_counts(spans.size());
    stored.mutable_spans()->append(reinterpret_cast<const char*>(spans.data()),
                                   spans.size() * sizeof(SpanIds));
    const int64_t unit = common_unit(samples, timings);
    const auto in_units = [unit](const auto& each) { return each.value / unit; };
    stored.add_sample_counts(samples.size());
    stored.add_units(unit);
    fill(stored.mutable_stacks(), samples, &StoredSample::stack);
    fill(stored.mutable_values(), samples, in_units);
    fill(stored.mutable_statuses(), samples,
         [](const StoredSample& sample) { return static_cast<uint32_t>(sample.context.status); });
    fill(stored.mutable_label_sets(), samples,
         [](const StoredSample& sample) { return sample.context.labels; });
    fill(stored.mutable_timing_counts(), samples, &StoredSample::timings);
    fill(stored.mutable_timing_values(), timings, in_units);
    std::span<const SampleTiming> rest = timings;
    for (const StoredSample& sample : samples) {
      uint32_t before = 0;
      for (const SampleTiming& timing : rest.first(sample.timings)) {
        stored.add_milliseconds(timing.millisecond - std::exchange(before, timing.millisecond));
      }
      rest = rest.subspan(sample.timings);
    }
  }
  for (auto* column : {stored.mutable_timing_threads(), stored.mutable_timing_spans(),
                       stored.mutable_timing_waits(), stored.mutable_span_counts()}) {
    if (std::ranges::all_of(*column, std::logical_not())) column->Clear();
  }
  return packer.pack(stored);
}

}  // namespace wick::history
