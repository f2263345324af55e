#include <tsl/robin_map.h>

#include <ranges>

#include "base/hash.hpp"
#include "base/proto_writer.hpp"
#include "formats/pprof.hpp"
#include "pprof.pb.h"

namespace wick::formats {
namespace {

constexpr uint64_t only_mapping = 1;

// Its strings follow the profile's own.
pprof::Profile header_of(const Profile& profile, const PprofNames& names,
                         std::span<const PprofColumn> more) {
  pprof::Profile out;
  const auto append_string = [&](std::string_view text) -> int64_t {
    if (text.empty()) return 0;
    out.add_string_table(std::string(text));
    return std::ssize(profile.strings) + out.string_table_size() - 1;
  };
  const auto describe = [&](const PprofType& named, pprof::ValueType& type) {
    type.set_type(append_string(named.type));
    type.set_unit(append_string(named.unit));
  };
  describe(names.sample, *out.add_sample_type());
  for (const PprofColumn& column : more) describe(column.type, *out.add_sample_type());
  if (!more.empty()) out.set_default_sample_type(out.sample_type(0).type());
  describe(names.period, *out.mutable_period_type());
  out.set_period(profile.value_type.period);
  out.set_time_nanos(profile.start.time_since_epoch().count());
  out.set_duration_nanos(profile.duration.count());
  for (const auto& [key, value] : profile.labels) {
    out.add_comment(append_string(fmt::format("{}{}={}", pprof_label_comment, key, value)));
  }
  // These flags tell readers that there is nothing left to symbolize.
  pprof::Mapping& mapping = *out.add_mapping();
  mapping.set_id(only_mapping);
  mapping.set_has_functions(true);
  mapping.set_has_filenames(true);
  mapping.set_has_line_numbers(true);
  mapping.set_has_inline_frames(true);
  return out;
}

// No system_name: given one, pprof strips whatever looks like C++ arguments from the name.
// Returns each frame's function.
std::vector<uint32_t> write_functions(const Profile& profile, ProtoWriter& out) {
  using pprof::Function;
  tsl::robin_map<uint64_t, uint32_t, BytesHash> ids(2 * profile.frames.size());
  std::vector<uint32_t> functions;
  functions.reserve(profile.frames.size());
  ProtoWriter function;
  for (const Frame& frame : profile.frames) {
    const auto [entry, added] =
        ids.try_emplace(uint64_t{frame.name} << 32 | frame.file, ids.size() + 1);
    functions.push_back(entry->second);
    if (!added) continue;
    function.clear()
        .number(Function::kIdFieldNumber, entry->second)
        .number(Function::kNameFieldNumber, frame.name)
        .number(Function::kFilenameFieldNumber, frame.file);
    out.bytes(pprof::Profile::kFunctionFieldNumber, function.written());
  }
  return functions;
}

// A frame's location has the frame's id plus one.
void write_frames(const Profile& profile, ProtoWriter& out) {
  using pprof::Location;
  const std::vector<uint32_t> functions = write_functions(profile, out);
  ProtoWriter line;
  ProtoWriter location;
  for (size_t id = 0; id < profile.frames.size(); ++id) {
    line.clear()
        .number(pprof::Line::kFunctionIdFieldNumber, functions[id])
        .number(pprof::Line::kLineFieldNumber, profile.frames[id].line);
    location.clear()
        .number(Location::kIdFieldNumber, id + 1)
        .number(Location::kMappingIdFieldNumber, only_mapping)
        .bytes(Location::kLineFieldNumber, line.written());
    out.bytes(pprof::Profile::kLocationFieldNumber, location.written());
  }
}

void write_samples(const Profile& profile, std::span<const PprofColumn> more, ProtoWriter& out) {
  ProtoWriter list;
  ProtoWriter sample;
  for (size_t index = 0; index < profile.samples.size(); ++index) {
    list.clear();
    for (const FrameId frame : std::views::reverse(profile.stack(profile.samples[index]))) {
      list.varint(uint64_t{frame} + 1);
    }
    sample.clear().bytes(pprof::Sample::kLocationIdFieldNumber, list.written());
    list.clear().varint(profile.samples[index].value);
    for (const PprofColumn& column : more) list.varint(column.values[index]);
    sample.bytes(pprof::Sample::kValueFieldNumber, list.written());
    out.bytes(pprof::Profile::kSampleFieldNumber, sample.written());
  }
}

}  // namespace

std::string write_pprof(const Profile& profile, const PprofNames& names,
                        std::span<const PprofColumn> more) {
  ProtoWriter out;
  write_samples(profile, more, out);
  write_frames(profile, out);
  for (const std::string& text : profile.strings) {
    out.bytes(pprof::Profile::kStringTableFieldNumber, text);
  }
  header_of(profile, names, more).AppendToString(&out.written());
  return std::move(out.written());
}

}  // namespace wick::formats
