#include "application/jar.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <set>

#include "application/digest.hpp"
#include "application/names.hpp"
#include "elf/contents_id.hpp"

namespace wick::application {
namespace {

constexpr uint64_t max_index_bytes = 16 << 20;
constexpr uint32_t max_manifest_bytes = 256 << 10;
constexpr size_t max_prefixes = 64;
constexpr size_t end_record_bytes = 22;
constexpr size_t zip64_end_bytes = 56 + 20;
constexpr size_t local_header_bytes = 30;
constexpr std::string_view manifest_name = "META-INF/MANIFEST.MF";

// Each holds many unrelated projects.
constexpr std::string_view shared_domains = "ac apache co com eclipse github gitlab google";

struct JarEntry {
  std::string_view name;
  uint16_t method = 0;
  uint32_t crc = 0;
  uint32_t packed_size = 0;
  uint32_t size = 0;
  uint64_t offset = 0;  // of its local header
};

std::string bytes_at(int file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_at(file, offset, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()}));
  return bytes;
}

void for_each_entry(int file, const std::function<void(const JarEntry&)>& visit) {
  const uint64_t size = identify(file).value_or(FileIdentity()).size;
  const uint64_t tail_start = size - std::min<uint64_t>(size, 1024);
  const std::string tail = bytes_at(file, tail_start, size - tail_start);
  size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos || tail.size() - end < end_record_bytes) return;
  ByteReader record(std::string_view(tail).substr(end + 12));
  uint64_t index_size = record.read<uint32_t>();
  uint64_t stated_start = record.read<uint32_t>();
  if (end >= zip64_end_bytes && tail.compare(end - zip64_end_bytes, 4, "PK\6\6") == 0) {
    end -= zip64_end_bytes;
    record = ByteReader(std::string_view(tail).substr(end + 40));
    index_size = record.read<uint64_t>();
    stated_start = record.read<uint64_t>();
  }
  if (index_size > std::min(max_index_bytes, tail_start + end)) return;
  // A script may precede the archive, whose own offsets then fall short.
  const uint64_t start = tail_start + end - index_size;
  const std::string index = bytes_at(file, start, index_size);
  for (ByteReader reader(index); reader.read<uint32_t>() == 0x02014b50;) {
    JarEntry entry;
    reader.skip(6);
    entry.method = reader.read<uint16_t>();
    reader.skip(4);
    entry.crc = reader.read<uint32_t>();
    entry.packed_size = reader.read<uint32_t>();
    entry.size = reader.read<uint32_t>();
    const auto [name_size, extra_size, comment_size] = reader.read<std::array<uint16_t, 3>>();
    reader.skip(8);
    entry.offset = reader.read<uint32_t>() + start - stated_start;
    const auto name = reader.bytes(name_size);
    entry.name = {reinterpret_cast<const char*>(name.data()), name.size()};
    reader.skip(extra_size + comment_size);
    if (reader.ok()) visit(entry);
  }
}

std::string contents_of(int file, const JarEntry& entry) {
  if (std::max(entry.size, entry.packed_size) > max_manifest_bytes) return {};
  const std::string header = bytes_at(file, entry.offset + local_header_bytes - 4, 4);
  const auto [name_size, extra_size] = ByteReader(header).read<std::array<uint16_t, 2>>();
  std::string packed =
      bytes_at(file, entry.offset + local_header_bytes + name_size + extra_size, entry.packed_size);
  if (entry.method == 0) return packed;
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::string text(entry.size, '\0');
  const bool is_whole =
      inflater && libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(),
                                                text.data(), text.size(), nullptr) == 0;
  return is_whole ? text : "";
}

// A long value goes on in lines that start with a space.
std::string manifest_value(std::string_view manifest, std::string_view key) {
  std::optional<std::string> value;
  for (std::string_view line : split(manifest, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (value && !line.starts_with(' ')) break;
    if (value) *value += line.substr(1);
    if (!value && line.starts_with(key)) value = line.substr(key.size());
  }
  return std::string(trim(value.value_or("")));
}

// Build tools write the time, the builder or the commit into these.
bool is_build_note(std::string_view name) {
  return name == manifest_name ||
         is_among(base_name(name), "build-info.properties git.properties pom.properties");
}

}  // namespace

uint64_t jar_hash(int file) {
  VersionSum sum;
  for_each_entry(file, [&](const JarEntry& entry) {
    if (entry.size > 0 && !is_build_note(entry.name))
      sum.add(entry.name, uint64_t{entry.size} << 32 | entry.crc);
  });
  if (sum.count() > 0) return sum.hash();
  const uint64_t size = identify(file).value_or(FileIdentity()).size;
  return parse_integer<uint64_t>(elf::contents_id(file, size), 16).value_or(0);
}

JarFacts read_jar(sandbox::Files files, const std::string& wanted_class) {
  constexpr std::array<std::string_view, 2> own_folders = {"BOOT-INF/classes/", "WEB-INF/classes/"};
  const std::string wanted = class_file_of(wanted_class);
  JarFacts facts;
  std::string manifest;
  std::set<std::string> prefixes;
  size_t artifacts = 0;
  for_each_entry(files[0], [&](const JarEntry& entry) {
    std::string_view name = entry.name;
    if (name == manifest_name && manifest.empty()) manifest = contents_of(files[0], entry);
    facts.has_class |= name == wanted;
    artifacts += name.ends_with("/pom.properties") ? 1 : 0;
    if (!name.ends_with(".class") || name.starts_with("META-INF/")) return;
    const auto* folder = std::ranges::find_if(
        own_folders, [name](std::string_view each) { return name.starts_with(each); });
    if (folder != own_folders.end()) {
      if (!std::exchange(facts.is_boot, true)) prefixes.clear();
      name.remove_prefix(folder->size());
    } else if (facts.is_boot) {
      return;
    }
    if (prefixes.size() < max_prefixes) prefixes.insert(package_prefix(name));
  });
  prefixes.erase("");
  facts.prefixes.assign(prefixes.begin(), prefixes.end());
  facts.has_many_artifacts = artifacts > 1;
  facts.main_class = manifest_value(manifest, "Start-Class:");
  if (facts.main_class.empty()) facts.main_class = manifest_value(manifest, "Main-Class:");
  const std::string class_path = manifest_value(manifest, "Class-Path:");
  for (const std::string_view path : split(class_path, ' ')) {
    if (!path.empty()) facts.class_path.emplace_back(path);
  }
  return facts;
}

std::string package_prefix(std::string_view class_file) {
  auto parts = split(class_file, '/');
  parts.pop_back();
  // A reversed domain starts with two or three letters.
  size_t count = !parts.empty() && (parts[0].size() <= 3 || parts[0] == "info") ? 2 : 1;
  if (parts.size() > 2 && count == 2 && is_among(parts[1], shared_domains)) count = 3;
  parts.resize(std::min(count, parts.size()));
  return fmt::format("{}", fmt::join(parts, "."));
}

std::string class_file_of(std::string class_name) {
  std::ranges::replace(class_name, '.', '/');
  return class_name + ".class";
}

}  // namespace wick::application
