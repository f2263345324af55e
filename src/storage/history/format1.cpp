#include "history/format1.hpp"

#include "format1.pb.h"
#include "formats/common.hpp"
#include "formats/spelling.hpp"
#include "history/columns.hpp"
#include "profile/builder.hpp"

namespace wick::history {
namespace {

Result<Profile> decode_profile(const format1::Stacks& stored) {
  ProfileBuilder builder;
  builder.reserve(stored.frame_names_size());
  std::vector<StringId> strings;
  strings.reserve(stored.strings_size());
  for (const std::string& text : stored.strings()) strings.push_back(builder.string(text));

  Columns columns;
  auto names = columns.of(stored.frame_names());
  auto files = columns.of(stored.frame_files());
  std::vector<FrameId> frames;
  for (const uint32_t line : stored.frame_lines()) {
    const uint32_t name = names.next_below(strings.size());
    const uint32_t file = files.next_below(strings.size());
    if (!columns.ok()) return damaged("a string is missing");
    frames.push_back(builder.frame(Frame{strings[name], strings[file], line}));
  }

  auto stack_frames = columns.of(stored.stack_frames());
  auto depths = columns.of(stored.depths());
  Magnitude magnitude;
  std::vector<FrameId> stack;
  for (const int64_t value : stored.values()) {
    if (!magnitude.add(value)) return damaged("the values overflow");
    stack.clear();
    for (const uint32_t frame :
         stack_frames.take(depths.next_below(formats::max_stack_depth + 1))) {
      if (frame >= frames.size()) return damaged("a frame is missing");
      stack.push_back(frames[frame]);
    }
    if (!columns.ok()) return damaged("a stack is cut short");
    builder.add(stack, value);
  }
  return std::move(builder).finish();
}

}  // namespace

Result<Index> decode_format1_index(std::string_view section, uint64_t first_offset,
                                   uint64_t end_offset) {
  format1::Index stored;
  TRY(unpack(section, stored));
  if (stored.profiles_size() > max_index_rows) return damaged("the index is too large");
  Index index;
  WindowEntry& window = index.windows.emplace_back();
  uint64_t offset = first_offset;
  for (const format1::Index::Entry& entry : stored.profiles()) {
    if (entry.stacks_size() > end_offset - offset) return damaged("a profile is cut short");
    const auto number = static_cast<uint32_t>(index.series.size());
    auto& [labels, measured, spans] = index.series.emplace_back(TRY(decode_series(entry)));
    // Format 1 has only the label to tell.
    measured.counts_goroutines = measured.type == ProfileType::Threads &&
                                 labels.contains("runtime") && labels.at("runtime") == "go";
    index.parts.push_back({{offset, static_cast<uint32_t>(entry.stacks_size())}, {}, 1});
    offset += entry.stacks_size();
    window.profiles.push_back({number, number, 0, WallTime(Duration(entry.start_ns())),
                               Duration(entry.duration_ns()), entry.total()});
    if (!window.profiles.back().has_possible_time()) {
      return damaged("a profile has an impossible time");
    }
  }
  for (const format1::Index::Gap& each : stored.gaps()) {
    auto gap = Gap::about(repair_utf8(each.service()), each.type(), repair_utf8(each.reason()));
    if (!gap) continue;
    window.gaps.push_back(index.gaps.size());
    index.gaps.push_back(std::move(*gap));
  }
  return index;
}

Result<Part> decode_format1_part(std::string_view section) {
  format1::Stacks stored;
  TRY(unpack(section, stored));
  Profile profile = TRY(decode_profile(stored));
  formats::infer_from_spelling(profile);
  Part part = stacks_of(profile);
  part.names = Names::of(std::move(profile));
  return part;
}

}  // namespace wick::history
