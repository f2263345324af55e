#include <google/protobuf/arena.h>

#include <ranges>
#include <unordered_map>

#include "formats/pprof.hpp"
#include "pprof.pb.h"

namespace wick::formats {
namespace {

constexpr uint64_t only_mapping = 1;

int64_t append_string(pprof::Profile& out, std::string_view text) {
  if (text.empty()) return 0;
  out.add_string_table(std::string(text));
  return out.string_table_size() - 1;
}

void write_header(const Profile& profile, const PprofNames& names,
                  std::span<const PprofColumn> more, pprof::Profile& out) {
  const auto describe = [&out](const PprofType& named, pprof::ValueType& type) {
    type.set_type(append_string(out, named.type));
    type.set_unit(append_string(out, named.unit));
  };
  describe(names.sample, *out.add_sample_type());
  for (const PprofColumn& column : more) describe(column.type, *out.add_sample_type());
  if (!more.empty()) out.set_default_sample_type(out.sample_type(0).type());
  describe(names.period, *out.mutable_period_type());
  out.set_period(profile.value_type.period);
  out.set_time_nanos(profile.start.time_since_epoch().count());
  out.set_duration_nanos(profile.duration.count());
  for (const auto& [key, value] : profile.labels) {
    out.add_comment(append_string(out, fmt::format("{}{}={}", pprof_label_comment, key, value)));
  }
  // These flags tell readers that there is nothing left to symbolize.
  pprof::Mapping& mapping = *out.add_mapping();
  mapping.set_id(only_mapping);
  mapping.set_has_functions(true);
  mapping.set_has_filenames(true);
  mapping.set_has_line_numbers(true);
  mapping.set_has_inline_frames(true);
}

// A frame's location has the frame's id plus one.
void write_frames(const Profile& profile, pprof::Profile& out) {
  std::unordered_map<uint64_t, uint64_t> function_ids;
  for (const Frame& frame : profile.frames) {
    const auto [entry, added] =
        function_ids.try_emplace(uint64_t{frame.name} << 32 | frame.file, function_ids.size() + 1);
    if (added) {
      // No system_name: given one, pprof strips whatever looks like C++ arguments from the name.
      pprof::Function& function = *out.add_function();
      function.set_id(entry->second);
      function.set_name(frame.name);
      function.set_filename(frame.file);
    }
    pprof::Location& location = *out.add_location();
    location.set_id(static_cast<uint64_t>(out.location_size()));
    location.set_mapping_id(only_mapping);
    pprof::Line& line = *location.add_line();
    line.set_function_id(entry->second);
    line.set_line(frame.line);
  }
}

}  // namespace

std::string write_pprof(const Profile& profile, const PprofNames& names,
                        std::span<const PprofColumn> more) {
  google::protobuf::Arena arena;
  auto& out = *google::protobuf::Arena::CreateMessage<pprof::Profile>(&arena);
  for (const std::string& text : profile.strings) out.add_string_table(text);
  write_header(profile, names, more, out);
  write_frames(profile, out);
  for (const Sample& sample : profile.samples) {
    pprof::Sample& written = *out.add_sample();
    written.mutable_location_id()->Reserve(static_cast<int>(sample.depth));
    for (const FrameId frame : std::views::reverse(profile.stack(sample))) {
      written.add_location_id(uint64_t{frame} + 1);
    }
    written.add_value(sample.value);
    for (const PprofColumn& column : more) written.add_value(column.values[out.sample_size() - 1]);
  }
  return out.SerializeAsString();
}

}  // namespace wick::formats
