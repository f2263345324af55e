#include "formats/pprof_writer.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/pprof.hpp"
#include "formats/pprof_mappings.hpp"
#include "pprof.pb.h"
#include "profile/sample_labels.hpp"

namespace wick::formats {
namespace {

// A cut can leave an inlined frame under one that it was not inlined into.
bool is_inlined_into(const Frame& frame, const Frame& caller) {
  return frame.is_inlined && frame.kind == caller.kind && frame.binary == caller.binary;
}

}  // namespace

PprofWriter::PprofWriter(const Profile& profile, const PprofHeader& header, size_t max_text_bytes)
    : profile_(profile),
      max_text_bytes_(max_text_bytes),
      strings_(profile.strings.size()),
      frames_(profile.frames.size()) {
  parts_[Strings].bytes(pprof::Profile::kStringTableFieldNumber, {});
  new_string(header.first_string);
  write_header(header);
  // Readers take the first mapping for the main program, and a profile may have many.
  mapping(Frame{});
  after_last_ = sizes();
}

void PprofWriter::write_header(const PprofHeader& header) {
  pprof::Profile out;
  const auto describe = [&](const PprofType& named, pprof::ValueType& type) {
    type.set_type(new_string(named.type));
    type.set_unit(new_string(named.unit));
  };
  for (const PprofType& type : header.sample_types) describe(type, *out.add_sample_type());
  if (header.sample_types.size() > 1) out.set_default_sample_type(out.sample_type(0).type());
  describe(header.period_type, *out.mutable_period_type());
  if (header.period_type.type == header.sample_types.front().type)
    out.set_period(profile_.value_type.period);
  out.set_time_nanos(header.start.time_since_epoch().count());
  out.set_duration_nanos(profile_.duration.count());
  for (const auto& [key, value] : header.labels) {
    out.add_comment(new_string(fmt::format("{}{}={}", pprof_label_comment, key, value)));
  }
  out.AppendToString(&parts_[Rest].written());
}

uint32_t PprofWriter::new_string(std::string_view text) {
  if (text.empty()) return 0;
  parts_[Strings].bytes(pprof::Profile::kStringTableFieldNumber, cut_utf8(text, max_text_bytes_));
  return ++string_count_;
}

uint32_t PprofWriter::string(StringId id) {
  if (strings_[id] == 0) strings_[id] = new_string(profile_.strings[id]);
  return strings_[id];
}

uint32_t PprofWriter::mapping(const Frame& frame) {
  using pprof::Mapping;
  const FrameKind kind =
      frame.binary != 0 || mapping_for(frame.kind).empty() ? FrameKind::Native : frame.kind;
  const auto [known, is_new] = mappings_.try_emplace(
      {frame.binary, frame.build_id, static_cast<uint32_t>(kind)}, mappings_.size() + 1);
  if (!is_new) return known->second;
  const int64_t weight = kind == FrameKind::Process ? profile_.value_type.period : 0;
  // The flags tell readers that there is nothing left to symbolize.
  record_.clear()
      .number(Mapping::kIdFieldNumber, known->second)
      .number(Mapping::kFilenameFieldNumber,
              frame.binary != 0 ? string(frame.binary) : new_string(mapping_for(kind)))
      .number(Mapping::kBuildIdFieldNumber,
              weight > 0 ? new_string(fmt::format("{}{}", weight_prefix, weight))
                         : string(frame.build_id))
      .number(Mapping::kHasFunctionsFieldNumber, 1)
      .number(Mapping::kHasFilenamesFieldNumber, 1)
      .number(Mapping::kHasLineNumbersFieldNumber, 1)
      .number(Mapping::kHasInlineFramesFieldNumber, 1);
  parts_[Rest].bytes(pprof::Profile::kMappingFieldNumber, record_.written());
  return known->second;
}

// No system_name: given one, pprof strips whatever looks like C++ arguments from the name.
uint32_t PprofWriter::new_function(uint32_t name, uint32_t file, uint32_t start_line) {
  using pprof::Function;
  functions_.push_back({name, file, start_line});
  record_.clear()
      .number(Function::kIdFieldNumber, functions_.size())
      .number(Function::kNameFieldNumber, name)
      .number(Function::kFilenameFieldNumber, file)
      .number(Function::kStartLineFieldNumber, start_line);
  parts_[Functions].bytes(pprof::Profile::kFunctionFieldNumber, record_.written());
  return static_cast<uint32_t>(functions_.size());
}

uint32_t PprofWriter::function(FrameId id) {
  uint32_t& written = frames_[id].function;
  if (written != 0) return written;
  const Frame& frame = profile_.frames[id];
  const FunctionKey key = {frame.name != 0 ? string(frame.name) : new_string(unknown_frame),
                           string(frame.file), frame.start_line};
  const uint32_t found =
      function_index_.find_or_add(BytesHash()(key), functions_.size(),
                                  [&](uint32_t known) { return functions_[known] == key; });
  return written = found < functions_.size() ? found + 1 : new_function(key[0], key[1], key[2]);
}

uint32_t PprofWriter::new_location(std::span<const FrameId> frames) {
  using pprof::Location;
  // First, since they write records of their own.
  const uint32_t mapped = mapping(profile_.frames[frames.front()]);
  for (const FrameId id : frames) function(id);
  record_.clear()
      .number(Location::kIdFieldNumber, ++location_count_)
      .number(Location::kMappingIdFieldNumber, mapped);
  for (const FrameId id : std::views::reverse(frames)) {
    field_.clear()
        .number(pprof::Line::kFunctionIdFieldNumber, frames_[id].function)
        .number(pprof::Line::kLineFieldNumber, profile_.frames[id].line)
        .number(pprof::Line::kColumnFieldNumber, profile_.frames[id].column);
    record_.bytes(Location::kLineFieldNumber, field_.written());
  }
  parts_[Locations].bytes(pprof::Profile::kLocationFieldNumber, record_.written());
  return location_count_;
}

uint32_t PprofWriter::location(std::span<const FrameId> frames) {
  if (frames.size() == 1) {
    uint32_t& written = frames_[frames.front()].location;
    return written != 0 ? written : written = new_location(frames);
  }
  const uint32_t found =
      chain_index_.find_or_add(hash_bytes(frames), chains_.size(), [&](uint32_t known) {
        return std::ranges::equal(
            std::span(chain_frames_).subspan(chains_[known].first, chains_[known].depth), frames);
      });
  if (found == chains_.size()) {
    chains_.push_back({static_cast<uint32_t>(chain_frames_.size()),
                       static_cast<uint32_t>(frames.size()), new_location(frames)});
    chain_frames_.insert(chain_frames_.end(), frames.begin(), frames.end());
  }
  return chains_[found].location;
}

void PprofWriter::add_callers(std::span<const FrameId> frames) {
  while (!frames.empty()) {
    size_t outer = frames.size() - 1;
    while (outer > 0 &&
           is_inlined_into(profile_.frames[frames[outer]], profile_.frames[frames[outer - 1]]))
      --outer;
    stack_.varint(location(frames.subspan(outer)));
    frames = frames.first(outer);
  }
}

void PprofWriter::add_caller(std::string_view marker) {
  const auto [known, is_new] = markers_.try_emplace(std::string(marker), location_count_ + 1);
  stack_.varint(known->second);
  if (!is_new) return;
  const uint32_t mapped = mapping(Frame{});
  field_.clear().number(pprof::Line::kFunctionIdFieldNumber,
                        new_function(new_string(marker), 0, 0));
  record_.clear()
      .number(pprof::Location::kIdFieldNumber, ++location_count_)
      .number(pprof::Location::kMappingIdFieldNumber, mapped)
      .bytes(pprof::Location::kLineFieldNumber, field_.written());
  parts_[Locations].bytes(pprof::Profile::kLocationFieldNumber, record_.written());
}

void PprofWriter::begin_record(std::span<const int64_t> values) {
  record_.clear().bytes(pprof::Sample::kLocationIdFieldNumber, stack_.written());
  field_.clear();
  for (const int64_t value : values) field_.varint(value);
  record_.bytes(pprof::Sample::kValueFieldNumber, field_.written());
}

void PprofWriter::add_label(uint32_t key, uint32_t value) {
  field_.clear()
      .number(pprof::Label::kKeyFieldNumber, key)
      .number(pprof::Label::kStrFieldNumber, value);
  record_.bytes(pprof::Sample::kLabelFieldNumber, field_.written());
}

void PprofWriter::add_ids(const SpanIds& ids, std::span<const std::string_view> keys) {
  const auto number_of = [this](std::string_view text) {
    const auto [known, is_new] = id_texts_.try_emplace(std::string(text));
    return is_new ? known->second = new_string(text) : known->second;
  };
  for (const std::string_view key : keys) {
    if (const std::string id = ids.label(key); !id.empty())
      add_label(number_of(key), number_of(id));
  }
}

void PprofWriter::add_timings(std::span<const SampleTiming> timings) {
  field_.clear();
  int64_t before = 0;
  for (const SampleTiming& timing : timings) {
    field_.varint(timing.millisecond - std::exchange(before, timing.millisecond));
    field_.varint(timing.thread).varint(timing.value).varint(timing.waited_ms);
  }
  if (!timings.empty()) record_.bytes(pprof::Sample::kTimingFieldNumber, field_.written());
}

void PprofWriter::end_stack() {
  stack_.clear();
  before_last_ = std::exchange(after_last_, sizes());
}

void PprofWriter::end_sample(std::span<const int64_t> values) {
  begin_record(values);
  parts_[Samples].bytes(pprof::Profile::kSampleFieldNumber, record_.written());
  end_stack();
}

size_t PprofWriter::end_samples(const Sample& sample, const Details& details) {
  // Few enough that no record passes a reader's limit.
  constexpr size_t timings_in_record = 16'384;
  size_t records = 0;
  const auto write = [&](int64_t value, const SpanIds& ids, std::span<const SampleTiming> timings) {
    begin_record({&value, 1});
    for (const auto& [key, text] : details.labels) add_label(string(key), string(text));
    if (ids != SpanIds()) add_ids(ids, details.ids);
    if (details.has_timings) add_timings(timings);
    parts_[Samples].bytes(pprof::Profile::kSampleFieldNumber, record_.written());
    ++records;
  };
  const bool has_spans = !details.ids.empty() && !profile_.spans.empty();
  std::map<SpanIds, std::vector<SampleTiming>> by_span;
  for (const SampleTiming& timing : profile_.timings(sample)) {
    if (has_spans && timing.span != 0 && by_span.size() < details.most_spans) {
      by_span[profile_.spans[timing.span - 1]].push_back(timing);
    } else if (details.has_timings) {
      by_span[{}].push_back(timing);
    }
  }
  int64_t rest = sample.value;
  for (const auto& [ids, all] : by_span) {
    for (std::span timings = all; !timings.empty();) {
      const auto some = timings.first(std::min(timings.size(), timings_in_record));
      int64_t value = 0;
      for (const SampleTiming& timing : some) value += timing.value;
      write(value, ids, some);
      rest -= value;
      timings = timings.subspan(some.size());
    }
  }
  if (rest > 0 || records == 0) write(rest, {}, {});
  end_stack();
  return records;
}

void PprofWriter::drop_last_sample() {
  for (size_t part = 0; part < PartCount; ++part) parts_[part].written().resize(before_last_[part]);
  after_last_ = before_last_;
}

PprofWriter::Sizes PprofWriter::sizes() {
  Sizes sizes{};
  for (size_t part = 0; part < PartCount; ++part) sizes[part] = parts_[part].written().size();
  return sizes;
}

size_t PprofWriter::bytes() const {
  return std::reduce(after_last_.begin(), after_last_.end());
}

std::string PprofWriter::finish() && {
  std::string whole = std::move(parts_.front().written());
  whole.reserve(bytes());
  for (ProtoWriter& part : parts_ | std::views::drop(1)) whole += part.written();
  return whole;
}

std::string write_pprof(const Profile& profile, Labels more_labels) {
  more_labels.insert(profile.labels.begin(), profile.labels.end());
  const PprofNames names = pprof_names(profile);
  PprofWriter writer(profile, {{names.sample}, names.period, profile.start, more_labels});
  for (const Sample& sample : profile.samples) {
    writer.add_callers(profile.stack(sample));
    writer.end_samples(sample,
                       {profile.label_sets[sample.context.labels], id_labels, SIZE_MAX, true});
  }
  return std::move(writer).finish();
}

}  // namespace wick::formats
