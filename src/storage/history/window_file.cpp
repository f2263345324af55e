#include "history/window_file.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <memory>

#include "base/byte_reader.hpp"
#include "base/proto_writer.hpp"
#include "base/text.hpp"
#include "formats/spelling.hpp"
#include "profile/builder.hpp"
#include "window.pb.h"

namespace wick::history {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "WICKHIST";
constexpr int compression_level = 1;

std::string little_endian(uint32_t value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

Failure damaged(std::string_view what) {
  return fail(ErrorKind::Invalid, "damaged: {}", what);
}

Failure oversized() {
  return fail(ErrorKind::Invalid, "a window is over the limit of {} bytes", max_window_bytes);
}

Result<std::string> pack(ZSTD_CCtx* context, std::string_view plain) {
  if (plain.size() > max_window_bytes) return oversized();
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compressCCtx(context, packed.data(), packed.size(), plain.data(),
                                        plain.size(), compression_level);
  if (ZSTD_isError(size)) return fail(ErrorKind::Failed, "zstd: {}", ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

Result<> unpack(std::string_view packed, google::protobuf::MessageLite& message) {
  // zstd's codes for an unknown size and for an error are above the limit too.
  const uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > max_window_bytes) return damaged("a part has no size, or too large a one");
  std::string plain(size, '\0');
  if (ZSTD_decompress(plain.data(), size, packed.data(), packed.size()) != size ||
      !message.ParseFromString(plain)) {
    return damaged("a part cannot be decoded");
  }
  return {};
}

// A stored::Stacks.
std::string store_stacks(const Profile& profile) {
  using stored::Stacks;
  ProtoWriter out;
  ProtoWriter list;
  const auto column = [&](int field, const auto& rows, auto member) {
    list.clear();
    for (const auto& row : rows) list.varint(row.*member);
    out.bytes(field, list.written());
  };
  for (const std::string& text : profile.strings) out.bytes(Stacks::kStringsFieldNumber, text);
  for (const Sample& sample : profile.samples) {
    for (const FrameId frame : profile.stack(sample)) list.varint(frame);
  }
  out.bytes(Stacks::kStackFramesFieldNumber, list.written());
  column(Stacks::kFrameNamesFieldNumber, profile.frames, &Frame::name);
  column(Stacks::kFrameFilesFieldNumber, profile.frames, &Frame::file);
  column(Stacks::kFrameLinesFieldNumber, profile.frames, &Frame::line);
  column(Stacks::kDepthsFieldNumber, profile.samples, &Sample::depth);
  column(Stacks::kValuesFieldNumber, profile.samples, &Sample::value);
  return std::move(out.written());
}

void store_summary(const Profile& profile, stored::Index::Entry& entry) {
  for (const auto& [name, value] : profile.labels) {
    auto* label = entry.add_labels();
    label->set_name(name);
    label->set_value(value);
  }
  entry.set_type(std::string(profile.value_type.type.text()));
  entry.set_unit(profile.value_type.unit);
  entry.set_period(profile.value_type.period);
  if (profile.value_type.type == ProfileType::Threads) {
    entry.set_counts_goroutines(profile.value_type.counts_goroutines);
  }
  entry.set_start_ns(profile.start.time_since_epoch().count());
  entry.set_duration_ns(profile.duration.count());
  entry.set_total(profile.total());
}

bool counts_goroutines(const stored::Index::Entry& entry) {
  if (entry.has_counts_goroutines()) return entry.counts_goroutines();
  return profile_type_named(entry.type()) == ProfileType::Threads &&
         std::ranges::any_of(entry.labels(), [](const stored::Index::Label& label) {
           return label.name() == "runtime" && label.value() == "go";
         });
}

Result<Summary> load_summary(const stored::Index::Entry& entry) {
  // Queries add, subtract and divide by these.
  if (std::min({entry.start_ns(), entry.duration_ns(), entry.period()}) < 0 ||
      entry.duration_ns() > std::numeric_limits<int64_t>::max() - entry.start_ns()) {
    return damaged("a profile has an impossible time");
  }
  Summary summary{.value_type = {TypeName(repair_utf8(entry.type())), repair_utf8(entry.unit()),
                                 entry.period(), counts_goroutines(entry)},
                  .start = WallTime(Duration(entry.start_ns())),
                  .duration = Duration(entry.duration_ns()),
                  .total = entry.total()};
  for (const auto& label : entry.labels()) {
    summary.labels.emplace(repair_utf8(label.name()), repair_utf8(label.value()));
  }
  return summary;
}

Result<std::vector<FrameId>> load_frames(const stored::Stacks& stacks, ProfileBuilder& builder) {
  const int count = stacks.frame_names_size();
  if (stacks.frame_files_size() != count || stacks.frame_lines_size() != count) {
    return damaged("the frame columns differ in length");
  }
  std::vector<StringId> strings;
  strings.reserve(stacks.strings_size());
  for (const std::string& text : stacks.strings()) strings.push_back(builder.string(text));
  std::vector<FrameId> frames;
  frames.reserve(count);
  for (int i = 0; i < count; ++i) {
    const uint32_t name = stacks.frame_names(i);
    const uint32_t file = stacks.frame_files(i);
    if (name >= strings.size() || file >= strings.size()) return damaged("a string is missing");
    frames.push_back(builder.frame(Frame{strings[name], strings[file], stacks.frame_lines(i)}));
  }
  return frames;
}

Result<Profile> load_stacks(const stored::Stacks& stacks) {
  ProfileBuilder builder;
  const std::vector<FrameId> frames = TRY(load_frames(stacks, builder));
  if (stacks.depths_size() != stacks.values_size()) return damaged("a stack has no value");
  std::span<const uint32_t> rest(stacks.stack_frames().data(), stacks.stack_frames_size());
  std::vector<FrameId> stack;
  uint64_t room = std::numeric_limits<int64_t>::max();
  for (int i = 0; i < stacks.depths_size(); ++i) {
    const int64_t value = stacks.values(i);
    const uint64_t magnitude = value < 0 ? -static_cast<uint64_t>(value) : value;
    if (magnitude > room) return damaged("the values overflow");
    room -= magnitude;
    if (stacks.depths(i) > rest.size()) return damaged("a stack is cut short");
    stack.clear();
    for (const uint32_t frame : rest.first(stacks.depths(i))) {
      if (frame >= frames.size()) return damaged("a frame is missing");
      stack.push_back(frames[frame]);
    }
    rest = rest.subspan(stack.size());
    builder.add(stack, value);
  }
  return std::move(builder).finish();
}

}  // namespace

Result<std::string> encode_window(const Window& window) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  if (!context) return system_failure(ENOMEM, "cannot start zstd");
  stored::Index index;
  std::string all_stacks;
  for (const Profile& profile : window.profiles) {
    const std::string stacks = TRY(pack(context.get(), store_stacks(profile)));
    auto* entry = index.add_profiles();
    store_summary(profile, *entry);
    entry->set_stacks_size(stacks.size());
    all_stacks += stacks;
  }
  for (const Gap& gap : window.gaps) {
    auto* entry = index.add_gaps();
    entry->set_service(gap.service);
    entry->set_type(std::string(gap.subject()));
    entry->set_reason(gap.reason);
  }
  const std::string packed_index = TRY(pack(context.get(), index.SerializeAsString()));
  const std::string body = little_endian(packed_index.size()) + packed_index + all_stacks;
  std::string file =
      std::string(magic) + little_endian(format_version) + little_endian(checksum(body)) + body;
  if (file.size() > max_window_bytes) return oversized();
  return file;
}

Result<WindowFile> WindowFile::parse(std::string bytes) {
  const std::string_view view = bytes;
  ByteReader reader(view);
  reader.skip(magic.size());
  const auto version = reader.read<uint32_t>();
  if (!view.starts_with(magic) || version == 0) return damaged("not a history file");
  if (version > format_version) {
    return fail(ErrorKind::Rejected,
                "written by a newer Wick in format {}, and this one reads up to {}: upgrade Wick",
                version, format_version);
  }
  const auto expected = reader.read<uint32_t>();
  if (checksum(view.substr(reader.position())) != expected) return damaged("wrong checksum");
  const auto index_size = reader.read<uint32_t>();
  if (!reader.ok() || index_size > reader.remaining()) return damaged("the index is cut short");
  stored::Index index;
  TRY(unpack(view.substr(reader.position(), index_size), index));
  reader.skip(index_size);

  WindowFile file;
  file.offsets_.push_back(reader.position());
  for (const auto& entry : index.profiles()) {
    reader.skip(entry.stacks_size());
    if (!reader.ok() || entry.stacks_size() == 0) return damaged("a profile is cut short");
    file.offsets_.push_back(reader.position());
    file.summaries_.push_back(TRY(load_summary(entry)));
  }
  for (const auto& gap : index.gaps()) {
    auto known = Gap::about(repair_utf8(gap.service()), gap.type(), repair_utf8(gap.reason()));
    if (known) file.gaps_.push_back(std::move(*known));
  }
  file.bytes_ = std::move(bytes);
  return file;
}

Result<Profile> WindowFile::profile(size_t index) const {
  stored::Stacks stacks;
  const size_t size = offsets_[index + 1] - offsets_[index];
  TRY(unpack(std::string_view(bytes_).substr(offsets_[index], size), stacks));
  Profile profile = TRY(load_stacks(stacks));
  formats::infer_from_spelling(profile);
  const Summary& summary = summaries_[index];
  profile.labels = summary.labels;
  profile.value_type = summary.value_type;
  profile.start = summary.start;
  profile.duration = summary.duration;
  return profile;
}

}  // namespace wick::history
