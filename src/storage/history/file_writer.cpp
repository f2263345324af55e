#include "history/file_writer.hpp"

#include <algorithm>

#include "history/part_codec.hpp"
#include "profile/sample_filter.hpp"

namespace wick::history {

Result<Section> FileWriter::add_section(std::string_view bytes) {
  const Section section{size_, static_cast<uint32_t>(bytes.size()), checksum(bytes)};
  size_ += bytes.size();
  if (size_ > max_file_bytes) return oversized();
  TRY(output_(bytes));
  return section;
}

Result<uint32_t> FileWriter::add_part(const Profile& names, const Part& part) {
  const Section stacks = TRY(add_section(TRY(encode_stacks(names, part, packer_))));
  const Section samples = TRY(add_section(TRY(encode_samples(part, packer_))));
  index_.parts.push_back({stacks, samples});
  return index_.parts.size() - 1;
}

Result<std::string> FileWriter::finish() {
  const Section section = TRY(add_section(TRY(encode_index(index_, packer_))));
  const FileHeader header{.checksum = section.checksum, .index_size = section.size};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header);
}

FileName name_of(const Window& window) {
  return {0, std::max(window.start, WallTime()), std::max(window.duration, Duration())};
}

Result<std::string> encode_window(const Window& window) {
  // It is rewritten within minutes, so speed matters more than size.
  constexpr int zstd_level = -1;
  std::string file(sizeof(FileHeader), '\0');
  FileWriter writer(
      [&file](std::string_view bytes) {
        file += bytes;
        return Result<>();
      },
      zstd_level);
  Index& index = writer.index();
  const FileName name = name_of(window);
  WindowEntry entry{name.start, name.duration};
  for (const Profile& profile : window.profiles) {
    const uint32_t part = TRY(writer.add_part(profile, stacks_of(profile)));
    entry.profiles.push_back({part, part, 0, profile.start, profile.duration, profile.total()});
    index.series.push_back({profile.labels, profile.value_type, sample_keys_of(profile)});
  }
  index.gaps = window.gaps;
  for (uint32_t gap = 0; gap < window.gaps.size(); ++gap) entry.gaps.push_back(gap);
  index.windows.push_back(std::move(entry));
  const std::string header = TRY(writer.finish());
  file.replace(0, header.size(), header);
  return file;
}

}  // namespace wick::history
