// History files of both formats, and their names. Mutations would never get past a checksum and
// compression, so most inputs are a file's plain sections, which are sealed here.
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <filesystem>

#include "base/files.hpp"
#include "format1.pb.h"
#include "format2.pb.h"
#include "history/file_writer.hpp"
#include "history/part_codec.hpp"
#include "history/part_merger.hpp"
#include "history/reader.hpp"
#include "support/harness.hpp"

namespace wick::fuzz {
namespace {

using history::FileHeader;
using history::HistoryFile;

enum Form : uint8_t { whole_file, plain_format1, plain_format2, file_name, forms };

constexpr std::string_view separator = "<section>";
// Front coding lets a few bytes stand for many frames, which only takes time.
constexpr size_t max_expanded_frames = 1'000'000;

// A zstd frame of one raw block (RFC 8878), which is far quicker to make than a compressed one.
std::string frame_of(std::string_view plain) {
  const auto size = static_cast<uint32_t>(plain.size());
  return "\x28\xb5\x2f\xfd\xa0" + bytes_of(size) + bytes_of(size << 3 | 1).substr(0, 3) +
         std::string(plain);
}

std::string take_section(std::string_view& sections) {
  const std::string_view section = sections.substr(0, sections.find(separator));
  sections.remove_prefix(std::min(sections.size(), section.size() + separator.size()));
  return std::string(section);
}

struct Sealed {
  std::string bytes;
  uint64_t windows = 1;
};

Sealed sealed_format1(std::string_view sections) {
  format1::Index index;
  if (!index.ParseFromString(take_section(sections))) return {};
  std::string stacks;
  for (int i = 0; i < index.profiles_size() && !sections.empty(); ++i) {
    const std::string frame = frame_of(take_section(sections));
    index.mutable_profiles(i)->set_stacks_size(frame.size());
    stacks += frame;
  }
  const std::string packed = frame_of(index.SerializeAsString());
  const auto size = static_cast<uint32_t>(packed.size());
  const FileHeader header{.version = 1,
                          .checksum = history::checksum(bytes_of(size) + packed + stacks),
                          .index_size = size};
  return {bytes_of(header) + packed + stacks};
}

Sealed sealed_format2(std::string_view sections) {
  format2::Index index;
  if (!index.ParseFromString(take_section(sections))) return {};
  index.clear_section_sizes();
  index.clear_section_checksums();
  std::string parts;
  while (!sections.empty()) {
    const std::string frame = frame_of(take_section(sections));
    index.add_section_sizes(frame.size());
    index.add_section_checksums(history::checksum(frame));
    parts += frame;
  }
  const std::string packed = frame_of(index.SerializeAsString());
  const FileHeader header{.checksum = history::checksum(packed),
                          .index_size = static_cast<uint32_t>(packed.size())};
  return {bytes_of(header) + parts + packed, static_cast<uint64_t>(index.window_starts_size())};
}

// With the index first.
std::string unsealed(std::string_view file) {
  const bool ends_with_index = value_of<FileHeader>(file).version > 1;
  std::string sections;
  for (file.remove_prefix(sizeof(FileHeader)); !file.empty();) {
    const size_t size = ZSTD_findFrameCompressedSize(file.data(), file.size());
    std::string plain(ZSTD_getFrameContentSize(file.data(), size), '\0');
    require(ZSTD_decompress(plain.data(), plain.size(), file.data(), size) == plain.size());
    file.remove_prefix(size);
    sections.insert(ends_with_index && file.empty() ? 0 : sections.size(), plain.append(separator));
  }
  return sections;
}

std::optional<Profile> extracted(const history::Index& index, const history::ProfileEntry& entry,
                                 const history::Part& part) {
  if (part.profiles[entry.position].samples.size() * part.stacks.max_depth() >
      max_expanded_frames) {
    return std::nullopt;
  }
  Profile profile = must(history::extract(index, entry, part));
  require_sound(profile);
  // Queries place a profile by its end.
  require(profile.start + profile.duration >= profile.start);
  return profile;
}

// Whatever can be read must come through a merge, and be read again, with the same figures.
void read_and_merge(const history::Index& index, const history::Part& part,
                    std::vector<history::ProfileEntry>& entries) {
  for (const history::Summary& summary : part.summaries) {
    for (const history::StackValue& each : summary.values) require(each.stack < part.stacks.size());
  }
  std::vector<history::PartMerger::Member> members;
  members.reserve(entries.size());
  for (history::ProfileEntry& entry : entries) members.push_back({entry.position, &entry});
  history::PartMerger merger;
  merger.add(part, members);
  const auto [names, merged] = std::move(merger).finish(0);
  static history::SectionPacker packer(-100);
  history::Part again =
      must(history::decode_stacks(must(history::encode_stacks(names, merged, packer))));
  must(history::decode_samples(must(history::encode_samples(merged, packer)), entries.size(),
                               again));
  for (const history::ProfileEntry& entry : entries) {
    const auto before = extracted(index, entry, part);
    const auto after = extracted(index, entry, again);
    if (!before || !after) continue;
    require(before->total() == after->total() && before->stack_frames == after->stack_frames &&
            before->frames == after->frames && before->sample_timings == after->sample_timings);
  }
}

// Returns whether all of it could be read.
bool read_file_of(Sealed sealed) {
  const auto file = HistoryFile::parse({.windows = sealed.windows}, std::move(sealed.bytes));
  if (!file) return false;
  std::vector<std::vector<history::ProfileEntry>> by_part(file->index().parts.size());
  for (const history::WindowEntry& window : file->index().windows) {
    for (const uint32_t gap : window.gaps) require_valid_text(describe(file->index().gaps.at(gap)));
    for (const history::ProfileEntry& entry : window.profiles)
      by_part.at(entry.part).push_back(entry);
  }
  bool is_whole = true;
  for (uint32_t number = 0; number < by_part.size(); ++number) {
    const auto part = file->part(number, history::Samples::Read);
    if (part) read_and_merge(file->index(), *part, by_part[number]);
    is_whole = is_whole && part;
  }
  return is_whole;
}

void list_file(std::string_view name) {
  static const std::string folder = scratch_folder() + "/history/";
  mkdir(folder.c_str(), 0755);
  if (name.find('/') != std::string_view::npos) return;
  const std::string path = folder + std::string(name);
  if (!open_file(path, O_WRONLY | O_CREAT, 0644)) return;
  const auto report =
      must(history::read_profiles({scratch_folder()}, [](const Profile&) { return Result<>(); }));
  require(report.windows == 0 &&
          (!report.coverage || report.coverage->from <= report.coverage->to));
  unlink(path.c_str());
}

}  // namespace

void write_seeds() {
  for (const char* version : {"v1", "v2"}) {
    const auto folder = fmt::format(WICK_TESTS_DIR "/fixtures/history/{}/history", version);
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string file = must(read_file(entry.path(), 1 << 20));
      const std::string name = entry.path().filename();
      const bool is_format1 = value_of<FileHeader>(file).version == 1;
      const std::string plain = unsealed(file);
      require(read_file_of(is_format1 ? sealed_format1(plain) : sealed_format2(plain)));
      write_file(version + ("-whole-" + name), bytes_of(whole_file) + file);
      write_file(version + ("-plain-" + name),
                 bytes_of(is_format1 ? plain_format1 : plain_format2) + plain);
      write_file(version + ("-name-" + name), bytes_of(file_name) + name);
    }
  }
}

void run_input(std::string_view input) {
  switch (take_choice(input) % forms) {
    case whole_file:
      read_file_of({std::string(input)});
      break;
    case plain_format1:
      read_file_of(sealed_format1(input));
      break;
    case plain_format2:
      read_file_of(sealed_format2(input));
      break;
    default:
      list_file(input);
  }
}

}  // namespace wick::fuzz
