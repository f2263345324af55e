// Writes a window as the first release did, so that a benchmark can give that release a whole day.
#pragma once

#include <fcntl.h>

#include "base/files.hpp"
#include "format1.pb.h"
#include "history/file_writer.hpp"
#include "profile/builder.hpp"

namespace wick::test {

// That release's frames had only a name, a file and a line.
inline Profile with_plain_frames(const Profile& profile) {
  ProfileBuilder builder;
  std::vector<FrameId> plain;
  plain.reserve(profile.frames.size());
  for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    plain.push_back(
        builder.frame(profile.name(frame), profile.file(frame), profile.frames[frame].line));
  }
  std::vector<FrameId> stack;
  for (const Sample& sample : profile.samples) {
    stack.clear();
    for (const FrameId frame : profile.stack(sample)) stack.push_back(plain[frame]);
    builder.add(stack, sample.value);
  }
  return std::move(builder).finish();
}

inline format1::Stacks format1_stacks(const Profile& profile) {
  format1::Stacks stacks;
  for (const std::string& text : profile.strings) stacks.add_strings(text);
  for (const Frame& frame : profile.frames) {
    stacks.add_frame_names(frame.name);
    stacks.add_frame_files(frame.file);
    stacks.add_frame_lines(frame.line);
  }
  for (const Sample& sample : profile.samples) {
    for (const FrameId frame : profile.stack(sample)) stacks.add_stack_frames(frame);
    stacks.add_depths(sample.depth);
    stacks.add_values(sample.value);
  }
  return stacks;
}

inline Result<> write_format1(const std::string& state_dir, uint64_t sequence,
                              const Window& window) {
  history::SectionPacker packer(1);
  format1::Index index;
  std::string sections;
  for (const Profile& profile : window.profiles) {
    const std::string stacks = TRY(packer.pack(format1_stacks(with_plain_frames(profile))));
    sections += stacks;
    format1::Index::Entry& entry = *index.add_profiles();
    for (const auto& [name, value] : profile.labels) {
      format1::Index::Label& label = *entry.add_labels();
      label.set_name(name);
      label.set_value(value);
    }
    entry.set_type(std::string(profile.value_type.type.text()));
    entry.set_unit(profile.value_type.unit);
    entry.set_period(profile.value_type.period);
    entry.set_start_ns(profile.start.time_since_epoch().count());
    entry.set_duration_ns(profile.duration.count());
    entry.set_total(profile.total());
    entry.set_stacks_size(stacks.size());
  }
  const auto word = [](uint32_t value) {
    return std::string(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const std::string packed = TRY(packer.pack(index));
  const std::string body = word(packed.size()) + packed + sections;
  const history::FileName name{sequence, window.start, window.duration};
  const Fd file =
      TRY(open_file(state_dir + "/history/" + name.text(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
  return write_all(file.get(), "WICKHIST" + word(1) + word(history::checksum(body)) + body);
}

}  // namespace wick::test
