#include <algorithm>

#include "format2.pb.h"
#include "formats/common.hpp"
#include "history/columns.hpp"
#include "history/part_codec.hpp"

namespace wick::history {
namespace {

// One that overflows is noticed by `magnitude`.
int64_t scaled(int64_t value, int64_t unit, Magnitude& magnitude) {
  int64_t product = 0;
  if (__builtin_mul_overflow(value, unit, &product)) product = INT64_MIN;
  return magnitude.add(product) ? product : 0;
}

Result<> decode_names(format2::Stacks& stored, Names& names) {
  Columns columns;
  const auto storage = std::make_shared<const std::string>(std::move(*stored.mutable_texts()));
  names.storage = storage;
  auto texts = columns.of(*storage);
  names.strings.reserve(stored.text_sizes_size());
  for (const uint32_t size : stored.text_sizes()) {
    const auto text = texts.take(size);
    names.strings.emplace_back(text.begin(), text.end());
  }
  const size_t count = names.strings.size();
  if (count == 0 || !names.strings.front().empty()) return damaged("the empty text is missing");

  auto files = columns.of(stored.frame_files());
  auto binaries = columns.of(stored.frame_binaries());
  auto build_ids = columns.of(stored.frame_build_ids());
  auto start_lines = columns.of(stored.frame_start_lines());
  auto lines = columns.of(stored.frame_lines());
  auto frame_columns = columns.of(stored.frame_columns());
  auto kinds = columns.of(stored.frame_kinds());
  names.frames.reserve(stored.frame_names_size());
  StringId name = 0;
  for (const int32_t step : stored.frame_names()) {
    name += static_cast<uint32_t>(step);
    if (name >= count) return damaged("a name is missing");
    const uint32_t start_line = start_lines.next();
    const uint32_t kind = kinds.next();
    const bool is_known = kind / 4 <= static_cast<uint32_t>(last_frame_kind);
    names.frames.push_back(
        {name, files.next_below(count), start_line + static_cast<uint32_t>(lines.next()),
         start_line, frame_columns.next(), binaries.next_below(count), build_ids.next_below(count),
         is_known ? static_cast<FrameKind>(kind / 4) : FrameKind::Generated, (kind & 1) != 0,
         (kind & 2) != 0});
  }

  auto labels = columns.of(stored.labels());
  auto sizes = columns.of(stored.label_set_sizes());
  sizes.next_below(1);
  while (sizes.remaining() > 0) {
    for (SampleLabel& label :
         names.label_sets.emplace_back(sizes.next_below(labels.remaining() / 2 + 1))) {
      label = {labels.next_below(count), labels.next_below(count)};
    }
  }
  if (!columns.ok()) return damaged("the names are inconsistent");
  return {};
}

template <typename Word>
Result<std::vector<FrameId>> from_words(std::string_view bytes, size_t known_frames) {
  std::vector<FrameId> frames(bytes.size() / sizeof(Word));
  const char* in = bytes.data();
  Word largest = 0;
  for (FrameId& frame : frames) {
    Word word = 0;
    std::memcpy(&word, in, sizeof word);
    in += sizeof word;
    largest = std::max(largest, word);
    frame = word;
  }
  if (!frames.empty() && largest >= known_frames) return damaged("a frame is missing");
  return frames;
}

Result<StackTable> decode_table(const format2::Stacks& stored, size_t known_frames) {
  std::vector<FrameId> frames = TRY(
      known_frames > max_short_frames ? from_words<uint32_t>(stored.added_frames(), known_frames)
                                      : from_words<uint16_t>(stored.added_frames(), known_frames));
  Columns columns;
  auto drops = columns.of(stored.stack_drops());
  auto adds = columns.of(stored.stack_adds());
  std::vector<StackTable::Stack> stacks(stored.stack_adds_size());
  uint32_t depth = 0;
  size_t added = 0;
  for (StackTable::Stack& stack : stacks) {
    const uint32_t shared = depth - drops.next_below(depth + 1);
    depth = shared + adds.next_below(formats::max_stack_depth + 1 - shared);
    added += depth - shared;
    stack = {shared, depth};
  }
  if (!columns.ok() || added != frames.size()) return damaged("the stacks are inconsistent");
  return StackTable(std::move(stacks), std::move(frames));
}

Result<Summary> decode_summary(const format2::Stacks::Summary& stored, size_t stacks) {
  Columns columns;
  auto steps = columns.of(stored.stack_steps());
  Summary summary{stored.series()};
  summary.values.reserve(stored.values_size());
  Magnitude magnitude;
  StackId stack = 0;
  for (const int64_t value : stored.values()) {
    stack += steps.next_below(stacks - stack);
    summary.values.push_back({stack, scaled(value, stored.unit(), magnitude)});
  }
  if (!columns.ok() || !magnitude.fits()) return damaged("a summary is inconsistent");
  return summary;
}

}  // namespace

Result<Part> decode_stacks(std::string_view section) {
  format2::Stacks stored;
  TRY(unpack(section, stored));
  if (static_cast<size_t>(std::max({stored.text_sizes_size(), stored.frame_names_size(),
                                    stored.label_set_sizes_size(), stored.stack_adds_size(),
                                    stored.summaries_size()})) > formats::max_table_entries) {
    return damaged("a part is too large");
  }
  Part part;
  TRY(decode_names(stored, part.names));
  part.stacks = TRY(decode_table(stored, part.names.frames.size()));
  for (const format2::Stacks::Summary& summary : stored.summaries()) {
    part.summaries.push_back(TRY(decode_summary(summary, part.stacks.size())));
  }
  return part;
}

Result<> decode_samples(std::string_view section, size_t profiles, Part& part) {
  format2::Samples stored;
  TRY(unpack(section, stored));
  Columns columns;
  auto counts = columns.of(stored.sample_counts());
  auto units = columns.of(stored.units());
  auto stacks = columns.of(stored.stacks());
  auto values = columns.of(stored.values());
  auto statuses = columns.of(stored.statuses());
  auto label_sets = columns.of(stored.label_sets());
  auto timing_counts = columns.of(stored.timing_counts());
  auto milliseconds = columns.of(stored.milliseconds());
  auto timing_values = columns.of(stored.timing_values());
  part.profiles.resize(profiles);
  auto threads = columns.of(stored.timing_threads());
  auto span_numbers = columns.of(stored.timing_spans());
  auto waits = columns.of(stored.timing_waits());
  auto span_counts = columns.of(stored.span_counts());
  auto span_bytes = columns.of(stored.spans());
  const auto next_if_any = [](auto& column) { return column.remaining() > 0 ? column.next() : 0; };
  for (auto& [samples, timings, spans] : part.profiles) {
    const auto ids = span_bytes.take(size_t{next_if_any(span_counts)} * sizeof(SpanIds));
    spans.resize(ids.size() / sizeof(SpanIds));
    std::ranges::copy(ids, reinterpret_cast<char*>(spans.data()));
    const int64_t unit = units.next();
    Magnitude of_samples;
    Magnitude of_timings;
    samples.resize(counts.next_below(stacks.remaining() + 1));
    for (StoredSample& sample : samples) {
      const uint32_t status = statuses.next();
      const bool is_known = status <= static_cast<uint32_t>(last_walk_status);
      const auto steps = milliseconds.take(timing_counts.next());
      sample = {stacks.next_below(part.stacks.size()),
                static_cast<uint32_t>(steps.size()),
                scaled(values.next(), unit, of_samples),
                {is_known ? static_cast<WalkStatus>(status) : WalkStatus::Incomplete,
                 label_sets.next_below(part.names.label_sets.size())}};
      uint32_t millisecond = 0;
      for (const uint32_t step : steps) {
        timings.push_back({millisecond += step, next_if_any(threads),
                           scaled(timing_values.next(), unit, of_timings),
                           next_if_any(span_numbers), next_if_any(waits)});
        if (timings.back().span > spans.size()) return damaged("a span is missing");
      }
    }
    if (!columns.ok()) return damaged("the samples are inconsistent");
    if (!of_samples.fits() || !of_timings.fits()) return damaged("the values overflow");
  }
  return {};
}

}  // namespace wick::history
