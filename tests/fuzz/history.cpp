// History files and their names. Mutations would never get past a checksum and compression, so
// most inputs are a file's plain parts, which are sealed here.
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include "base/files.hpp"
#include "history/reader.hpp"
#include "profile/builder.hpp"
#include "support/harness.hpp"
#include "window.pb.h"

namespace wick::fuzz {
namespace {

enum Form : uint8_t { whole_file, unchecked_body, plain_parts, file_name, forms };

constexpr std::string_view part_separator = "<part>";
constexpr size_t header_bytes = 16;

// A zstd frame of one raw block (RFC 8878), which is far quicker to make than a compressed one.
std::string frame_of(std::string_view plain) {
  const auto size = static_cast<uint32_t>(plain.size());
  return "\x28\xb5\x2f\xfd\xa0" + bytes_of(size) + bytes_of(size << 3 | 1).substr(0, 3) +
         std::string(plain);
}

std::string with_header(std::string_view body) {
  const uint32_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return "WICKHIST" + bytes_of(history::format_version) + bytes_of(crc) + std::string(body);
}

std::string_view take_part(std::string_view& parts) {
  const std::string_view part = parts.substr(0, parts.find(part_separator));
  parts.remove_prefix(std::min(parts.size(), part.size() + part_separator.size()));
  return part;
}

std::string sealed(std::string_view parts) {
  stored::Index index;
  if (!index.ParseFromString(std::string(take_part(parts)))) return {};
  std::string stacks;
  for (int i = 0; i < index.profiles_size() && !parts.empty(); ++i) {
    const std::string frame = frame_of(take_part(parts));
    index.mutable_profiles(i)->set_stacks_size(frame.size());
    stacks += frame;
  }
  const std::string packed = frame_of(index.SerializeAsString());
  return with_header(bytes_of(static_cast<uint32_t>(packed.size())) + packed + stacks);
}

std::string unsealed(std::string_view file) {
  std::string parts;
  for (file.remove_prefix(header_bytes + sizeof(uint32_t)); !file.empty();) {
    const size_t size = ZSTD_findFrameCompressedSize(file.data(), file.size());
    std::string plain(ZSTD_getFrameContentSize(file.data(), size), '\0');
    require(ZSTD_decompress(plain.data(), plain.size(), file.data(), size) == plain.size());
    parts += plain.append(part_separator);
    file.remove_prefix(size);
  }
  return parts;
}

void read_window(std::string bytes) {
  const auto file = history::WindowFile::parse(std::move(bytes));
  for (size_t i = 0; file && i < file->summaries().size(); ++i) {
    const auto profile = file->profile(i);
    if (!profile) continue;
    require_sound(*profile);
    // Queries place a profile by its end.
    require(profile->start + profile->duration >= profile->start);
  }
}

void list_window(std::string_view name) {
  static const std::string folder = scratch_folder() + "/history/";
  mkdir(folder.c_str(), 0755);
  if (name.find('/') != std::string_view::npos) return;
  const std::string path = folder + std::string(name);
  if (!open_file(path, O_WRONLY | O_CREAT, 0644)) return;
  const auto report = must(history::read(scratch_folder(), {}, [](const Profile&) {}));
  require(report.windows == 0 &&
          (!report.coverage || report.coverage->from <= report.coverage->to));
  unlink(path.c_str());
}

Window example_window() {
  Window window{WallTime(std::chrono::seconds(1777734000)), std::chrono::seconds(15)};
  for (const char* service : {"api", "db"}) {
    ProfileBuilder builder;
    builder.add(std::vector{builder.frame(service), builder.frame("größe", "a.c", 7)}, 30);
    builder.add(std::vector{builder.frame(service)}, INT64_MAX / 2);
    Profile& profile = window.profiles.emplace_back(std::move(builder).finish());
    profile.labels = {{"service_name", service}, {"version", "1"}};
    profile.value_type.period = 10;
    profile.start = window.start;
    profile.duration = window.duration;
  }
  return window;
}

}  // namespace

void write_seeds() {
  const std::string name = "0000000001_1777734000000000000_15000000000.window";
  const std::string released =
      must(read_file(WICK_TESTS_DIR "/fixtures/history/v1/history/" + name, 1 << 20));
  int number = 0;
  for (const std::string& file : {released, must(history::encode_window(example_window()))}) {
    require(must(history::WindowFile::parse(sealed(unsealed(file)))).profile(0).has_value());
    write_file(fmt::format("whole-{}", ++number), bytes_of(whole_file) + file);
    write_file(fmt::format("body-{}", number),
               bytes_of(unchecked_body) + file.substr(header_bytes));
    write_file(fmt::format("parts-{}", number), bytes_of(plain_parts) + unsealed(file));
  }
  write_file("name", bytes_of(file_name) + name);
}

void run_input(std::string_view input) {
  switch (take_choice(input) % forms) {
    case whole_file:
      return read_window(std::string(input));
    case unchecked_body:
      return read_window(with_header(input));
    case plain_parts:
      return read_window(sealed(input));
    default:
      return list_window(input);
  }
}

}  // namespace wick::fuzz
