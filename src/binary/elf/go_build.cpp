#include "elf/go_build.hpp"

#include <elf.h>

#include <charconv>

#include "base/byte_reader.hpp"
#include "base/text.hpp"

namespace wick::elf {
namespace {

constexpr uint64_t build_info_search_bytes = 64 << 10;
constexpr size_t max_head_bytes = 2048;

// The settings come last, however many dependencies there are.
std::string commit_before(const ElfFile& file, uint64_t end, uint64_t size) {
  constexpr std::string_view key = "\nbuild\tvcs.revision=";
  size = std::min<uint64_t>(size, 512);
  const auto bytes = file.read(end - size, size, size);
  const std::string tail = bytes ? std::string(bytes->begin(), bytes->end()) : "";
  const size_t at = tail.rfind(key);
  if (at == std::string::npos) return {};
  return tail.substr(at + key.size(), tail.find('\n', at + 1) - at - key.size());
}

std::optional<GoBuild> build_info_in(const ElfFile& file, const Segment& place) {
  constexpr size_t flags_at = 15;
  constexpr size_t version_at = 32;
  constexpr uint8_t has_inline_version = 2;
  const uint64_t size = std::min(place.file_size, build_info_search_bytes);
  const auto bytes = file.read(place.offset, size, size);
  if (!bytes) return std::nullopt;
  const std::string_view text(reinterpret_cast<const char*>(bytes->data()), bytes->size());
  const size_t at = text.find(go_build_mark);
  if (at == std::string_view::npos || text.size() - at <= version_at) return std::nullopt;
  GoBuild info{place.address + at};
  if (((*bytes)[at + flags_at] & has_inline_version) == 0) return info;
  ByteReader reader(text.substr(at + version_at));
  const auto version = reader.bytes(reader.uleb128());
  info.version.assign(version.begin(), version.end());
  // Lines of tab-separated fields. Those of many dependencies may run past what was read.
  const uint64_t length = reader.uleb128();
  const size_t start = at + version_at + reader.position();
  const std::string_view lines = text.substr(start);
  const auto head = split(lines.substr(0, max_head_bytes), '\n');
  // The first gives the main package. Files named on the command line have no module.
  const auto fields = split(head.size() > 2 ? head[1] : "", '\t');
  if (fields.size() <= 2 || fields[0] != "mod") return info;
  info.main_module = fields[1];
  info.revision = commit_before(file, place.offset + start + length, length);
  if (info.revision.empty()) info.revision = fields[2];
  return info;
}

}  // namespace

std::optional<GoBuild> find_go_build(const ElfFile& file) {
  if (const Section* own = file.section(".go.buildinfo")) {
    return build_info_in(file,
                         {.offset = own->offset, .address = own->address, .file_size = own->size});
  }
  for (const Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_W) == 0) continue;
    if (auto info = build_info_in(file, segment)) return info;
  }
  return std::nullopt;
}

std::optional<int> parse_go_release(std::string_view version) {
  constexpr std::string_view major = "go1.";
  const size_t at = version.find(major);
  if (at == std::string_view::npos) return std::nullopt;
  version.remove_prefix(at + major.size());
  uint8_t release = 0;
  const auto parsed = std::from_chars(version.data(), version.data() + version.size(), release);
  return parsed.ec == std::errc() ? std::optional<int>(release) : std::nullopt;
}

}  // namespace wick::elf
