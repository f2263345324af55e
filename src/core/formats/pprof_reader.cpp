// Records are parsed one at a time into reused messages. Parsed whole, a small hostile file of
// empty records would take forty times its size in memory.
#include <tsl/robin_map.h>

#include <algorithm>
#include <climits>
#include <optional>
#include <ranges>

#include "base/byte_reader.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/bounded_builder.hpp"
#include "formats/pprof.hpp"
#include "formats/pprof_mappings.hpp"
#include "formats/pprof_types.hpp"
#include "pprof.pb.h"
#include "profile/sample_labels.hpp"
#include "profile/sample_weight.hpp"

namespace wick::formats {
namespace {

constexpr size_t max_header_bytes = 1 << 20;
constexpr size_t max_sample_types = 256;
constexpr size_t max_label_comment_bytes = 4096;
constexpr size_t max_label_comments = 256;

Failure damaged_pprof(std::string_view what) {
  return fail(ErrorKind::Invalid, "not a whole pprof profile: {}", what);
}

// A file's top-level fields, still encoded.
struct PprofRecords {
  std::vector<std::string_view> samples, mappings, locations, functions, strings;
  std::string header;  // every other field that Wick reads

  std::vector<std::string_view>* table(uint64_t field) {
    switch (field) {
      case pprof::Profile::kSampleFieldNumber:
        return &samples;
      case pprof::Profile::kMappingFieldNumber:
        return &mappings;
      case pprof::Profile::kLocationFieldNumber:
        return &locations;
      case pprof::Profile::kFunctionFieldNumber:
        return &functions;
      case pprof::Profile::kStringTableFieldNumber:
        return &strings;
      default:
        return nullptr;
    }
  }
};

Result<PprofRecords> split_records(std::string_view bytes) {
  enum WireType { Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5 };
  PprofRecords records;
  for (ByteReader reader(bytes); !reader.at_end();) {
    const size_t start = reader.position();
    const uint64_t tag = reader.uleb128();
    const uint64_t field = tag >> 3;
    const uint64_t wire = tag & 7;
    uint64_t size = wire == Fixed64 ? 8 : wire == Fixed32 ? 4 : 0;
    if (wire == Sized) size = reader.uleb128();
    if (wire == Varint) reader.uleb128();
    reader.skip(size);
    if (!reader.ok() || field == 0 || (wire > Sized && wire != Fixed32)) {
      return damaged_pprof(fmt::format("it is cut short or damaged at byte {}", start));
    }
    if (size > max_record_bytes) {
      return fail(ErrorKind::Invalid, "a record passes the limit of {} bytes", max_record_bytes);
    }
    if (auto* table = records.table(field)) {
      if (wire != Sized) return damaged_pprof(fmt::format("unexpected data at byte {}", start));
      if (table->size() == max_table_entries) {
        return fail(ErrorKind::Invalid, "more than the limit of {} records", max_table_entries);
      }
      table->push_back(bytes.substr(reader.position() - size, size));
    } else if (field <= pprof::Profile::kDefaultSampleTypeFieldNumber) {
      records.header += bytes.substr(start, reader.position() - start);
      if (records.header.size() > max_header_bytes) return damaged_pprof("its header is too large");
    }
  }
  if (records.strings.empty() || !records.strings[0].empty()) {
    return damaged_pprof("it has no string table");
  }
  return records;
}

Result<> parse_record(std::string_view record, google::protobuf::MessageLite& into) {
  if (into.ParseFromArray(record.data(), static_cast<int>(record.size()))) return {};
  return damaged_pprof("a record is damaged");
}

uint32_t position_or_0(int64_t number) {
  return std::in_range<uint32_t>(number) ? static_cast<uint32_t>(number) : 0;
}

class PprofParser {
 public:
  PprofParser(PprofRecords records, const Selection& selection)
      : records_(std::move(records)), selection_(selection), interned_(records_.strings.size()) {}

  Result<Profile> read() && {
    pprof::Profile header;
    TRY(parse_record(records_.header, header));
    const ChosenType chosen = TRY(read_type(header));
    read_labels(header);
    TRY(read_mappings());
    TRY(read_functions());
    TRY(read_locations());
    TRY(read_samples(chosen, header.sample_type_size()));
    if (bad_string_) return damaged_pprof("it refers to a string that is missing");

    Profile profile = std::move(builder_).finish();
    profile.value_type = chosen.measured;
    if (const int64_t weight = weights_.of_sum(chosen.measured.type, profile.total()); weight > 0)
      profile.value_type.period = weight;
    // Only Wick's own files have labels. Another tool's type takes Wick's name when it is read.
    profile.value_type.counts_goroutines &= !labels_.empty();
    profile.labels = std::move(labels_);
    if (service_matched_) profile.labels["service_name"] = selection_.service;
    int64_t end = 0;
    if (header.time_nanos() >= 0 && header.duration_nanos() >= 0 &&
        !__builtin_add_overflow(header.time_nanos(), header.duration_nanos(), &end)) {
      profile.start += std::chrono::nanoseconds(header.time_nanos());
      profile.duration = std::chrono::nanoseconds(header.duration_nanos());
    }
    return profile;
  }

 private:
  struct MappedFile {
    std::string_view name;
    uint64_t bias = 0;  // from an address to an offset in the file
    StringId path = 0;
    StringId build_id = 0;
    FrameKind kind = FrameKind::Native;
    int64_t weight = 0;
  };
  struct FrameRun {
    uint32_t first = 0;  // into location_frames_, outermost first
    uint32_t count = 0;
    int64_t weight = 0;  // of the samples that have it as their root
  };
  // Ids are the producer's choice, and may be addresses that differ only in their high bits.
  template <typename T>
  using ById = tsl::robin_map<uint64_t, T, BytesHash>;

  std::string_view text(int64_t index) {
    if (static_cast<uint64_t>(index) < records_.strings.size()) return records_.strings[index];
    bad_string_ = true;
    return {};
  }

  StringId intern(int64_t index) {
    if (text(index).empty()) return 0;
    if (interned_[index] == 0) interned_[index] = builder_.string(text(index));
    return interned_[index];
  }

  Result<ChosenType> read_type(const pprof::Profile& header) {
    std::vector<PprofType> types;
    for (const auto& type : header.sample_type()) {
      types.push_back({text(type.type()), text(type.unit())});
    }
    if (types.empty()) return damaged_pprof("it has no sample type");
    if (types.size() > max_sample_types) return damaged_pprof("it has too many sample types");
    const PprofType period_type{text(header.period_type().type()),
                                text(header.period_type().unit())};
    return choose_type({types, text(header.default_sample_type()), period_type, header.period()},
                       selection_.type);
  }

  void read_labels(const pprof::Profile& header) {
    for (const int64_t index : header.comment() | std::views::take(max_label_comments)) {
      std::string_view comment = text(index);
      if (!comment.starts_with(pprof_label_comment)) continue;
      comment.remove_prefix(pprof_label_comment.size());
      const size_t equals = comment.find('=');
      if (comment.size() > max_label_comment_bytes || equals == comment.npos) continue;
      labels_[repair_utf8(comment.substr(0, equals))] = repair_utf8(comment.substr(equals + 1));
    }
  }

  Result<> read_mappings() {
    pprof::Mapping mapping;
    for (const std::string_view record : records_.mappings) {
      TRY(parse_record(record, mapping));
      const std::string_view name = base_name(cut_utf8(text(mapping.filename()), PATH_MAX));
      const FrameKind kind = kind_of_mapping(text(mapping.filename()));
      const std::string_view id = text(mapping.build_id());
      const auto weight = id.starts_with(weight_prefix)
                              ? parse_integer<int64_t>(id.substr(weight_prefix.size()))
                              : std::nullopt;
      mappings_[mapping.id()] = {cut_utf8(name, NAME_MAX),
                                 mapping.file_offset() - mapping.memory_start(),
                                 kind == FrameKind::Native ? intern(mapping.filename()) : 0,
                                 weight ? 0 : intern(mapping.build_id()),
                                 kind,
                                 weight.value_or(0)};
    }
    return {};
  }

  Result<> read_functions() {
    pprof::Function function;
    for (const std::string_view record : records_.functions) {
      TRY(parse_record(record, function));
      const StringId name = intern(function.name());
      const Frame frame{name != 0 ? name : intern(function.system_name()),
                        intern(function.filename()), 0, position_or_0(function.start_line())};
      if (!functions_.emplace(function.id(), frame).second) {
        return damaged_pprof("two functions have the same id");
      }
    }
    return {};
  }

  StringId address_name(const pprof::Location& location, const MappedFile& file) {
    if (!file.name.empty()) {
      return builder_.string(fmt::format("{}+{:#x}", file.name, location.address() + file.bias));
    }
    if (location.address() == 0) return builder_.string(unknown_frame);
    return builder_.string(fmt::format("{:#x}", location.address()));
  }

  Result<> read_locations() {
    pprof::Location location;
    for (const std::string_view record : records_.locations) {
      TRY(parse_record(record, location));
      if (location.line().empty()) location.add_line();
      FrameRun run{static_cast<uint32_t>(location_frames_.size()),
                   static_cast<uint32_t>(location.line_size())};
      if (run.first + run.count > max_table_entries) {
        return fail(ErrorKind::Invalid, "more than the limit of {} lines", max_table_entries);
      }
      const auto mapped = mappings_.find(location.mapping_id());
      const MappedFile file = mapped != mappings_.end() ? mapped->second : MappedFile();
      run.weight = file.weight;
      for (const pprof::Line& line : std::views::reverse(location.line())) {
        const auto function = functions_.find(line.function_id());
        if (function == functions_.end() && line.function_id() != 0) {
          return damaged_pprof("a location refers to a function that is missing");
        }
        Frame frame = function == functions_.end() ? Frame{} : function->second;
        if (frame.name == 0) frame.name = address_name(location, file);
        frame.line = position_or_0(line.line());
        frame.column = position_or_0(line.column());
        frame.binary = file.path;
        frame.build_id = file.build_id;
        frame.kind = file.kind;
        frame.is_inlined = location_frames_.size() > run.first;
        location_frames_.push_back(builder_.frame(frame));
      }
      if (!locations_.emplace(location.id(), run).second) {
        return damaged_pprof("two locations have the same id");
      }
    }
    return {};
  }

  // Nothing where neither the sample nor the file has that key.
  std::optional<bool> has_label(const pprof::Sample& sample, std::string_view key,
                                std::string_view value) {
    std::optional<bool> found;
    for (const pprof::Label& label : sample.label()) {
      if (text(label.key()) != key) continue;
      found = label.str() != 0 ? text(label.str()) == value
                               : parse_integer<int64_t>(value) == label.num();
      if (*found) break;
    }
    const auto own = labels_.find(key);
    if (!found && own != labels_.end()) found = own->second == value;
    return found;
  }

  bool is_selected(const pprof::Sample& sample) {
    if (!selection_.service.empty()) {
      const auto named = has_label(sample, "service_name", selection_.service);
      if (named == false) return false;
      service_matched_ |= named.has_value();
    }
    return std::ranges::all_of(selection_.labels, [&](const auto& label) {
      const auto has = [&](std::string_view key) {
        return has_label(sample, key, label.second).value_or(label.second.empty());
      };
      return label.first == any_span_label ? has(span_id_label) || has(root_span_id_label)
                                           : has(label.first);
    });
  }

  // Wick's own files have them. The ids then go with each timing, as they do in history.
  void read_timings(const pprof::Sample& sample, int64_t value) {
    timings_.clear();
    SpanIds ids;
    for (const pprof::Label& label : sample.label()) {
      const std::string_view key = text(label.key());
      if (key == trace_id_label) parse_id(text(label.str()), ids.trace);
      if (key == span_id_label) parse_id(text(label.str()), ids.span);
      if (key == root_span_id_label) parse_id(text(label.str()), ids.root);
    }
    const uint32_t span = ids == SpanIds() || sample.timing().empty() ? 0 : builder_.span(ids);
    uint32_t millisecond = 0;
    for (int at = 0; at + 4 <= sample.timing_size(); at += 4) {
      const int64_t part = sample.timing(at + 2);
      if (part < 0 || part > value) return timings_.clear();
      value -= part;
      timings_.push_back({millisecond += position_or_0(sample.timing(at)),
                          position_or_0(sample.timing(at + 1)), part, span,
                          position_or_0(sample.timing(at + 3))});
    }
  }

  // Numeric labels measure a sample, as an allocation's size does, and are left out.
  LabelSetId label_set_of(const pprof::Sample& sample) {
    std::vector<const pprof::Label*> texts;
    for (const pprof::Label& label : sample.label()) {
      if (label.str() != 0 && (timings_.empty() || !is_id_label(text(label.key()))))
        texts.push_back(&label);
    }
    std::ranges::stable_sort(texts, {},
                             [this](const pprof::Label* label) { return text(label->key()); });
    LabelSet labels;
    labels.reserve(texts.size());
    for (const pprof::Label* label : texts)
      labels.push_back({intern(label->key()), intern(label->str())});
    return builder_.label_set(labels);
  }

  Result<> read_samples(const ChosenType& chosen, int type_count) {
    pprof::Sample sample;
    std::vector<FrameId> stack;
    for (const std::string_view record : records_.samples) {
      TRY(parse_record(record, sample));
      if (sample.value_size() != type_count) {
        return damaged_pprof("a sample does not have one value for each sample type");
      }
      int64_t value = sample.value(static_cast<int>(chosen.index));
      if (value < 0) {
        return fail(ErrorKind::Invalid,
                    "it has negative values, as the difference of two profiles does; shares of "
                    "such a total would mislead");
      }
      if (__builtin_mul_overflow(value, chosen.scale, &value)) {
        return fail(ErrorKind::Invalid, "a value is more than 2^63 nanoseconds");
      }
      if (!is_selected(sample)) continue;
      stack.clear();
      int64_t weight = 0;
      for (const uint64_t id : std::views::reverse(sample.location_id())) {
        const auto location = locations_.find(id);
        if (location == locations_.end()) {
          return damaged_pprof("a sample refers to a location that is missing");
        }
        if (stack.empty()) weight = location->second.weight;
        const auto frames = location_frames_.begin() + location->second.first;
        stack.insert(stack.end(), frames, frames + location->second.count);
        if (stack.size() > max_stack_depth) break;  // add() reports it
      }
      read_timings(sample, value);
      TRY(builder_.add(stack, value, label_set_of(sample), timings_));
      if (chosen.events)
        weight = chosen.weight(value, sample.value(static_cast<int>(*chosen.events)));
      weights_.add(value, weight);
    }
    return {};
  }

  PprofRecords records_;
  const Selection& selection_;
  BoundedBuilder builder_;
  Labels labels_;
  SampleWeights weights_;
  std::vector<StringId> interned_;  // by index in the file's table; 0 until first used
  ById<MappedFile> mappings_;
  ById<Frame> functions_;
  ById<FrameRun> locations_;
  std::vector<FrameId> location_frames_;
  std::vector<SampleTiming> timings_;  // of the sample that is being read
  bool bad_string_ = false;
  bool service_matched_ = false;
};

}  // namespace

Result<Profile> read_pprof(std::string_view bytes, const Selection& selection) {
  PprofRecords records = TRY(split_records(bytes));
  return PprofParser(std::move(records), selection).read();
}

}  // namespace wick::formats
