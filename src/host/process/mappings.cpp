#include "process/mappings.hpp"

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "wick/moved_text.h"

namespace wick::process {
namespace {

constexpr size_t max_maps_bytes = 32 << 20;

std::string_view take_field(std::string_view& line, char end) {
  const std::string_view field = line.substr(0, line.find(end));
  line.remove_prefix(std::min(line.size(), field.size() + 1));
  return field;
}

// Calls `visit` with each area, its permissions and its path.
template <typename Visit>
void for_each_area(std::string_view maps, Visit visit) {
  while (!maps.empty()) {
    std::string_view line = take_field(maps, '\n');
    const auto start = parse_integer<uint64_t>(take_field(line, '-'), 16);
    const auto end = parse_integer<uint64_t>(take_field(line, ' '), 16);
    const std::string_view access = take_field(line, ' ');
    const auto offset = parse_integer<uint64_t>(take_field(line, ' '), 16);
    if (!start || !end || !offset || access.size() != 4) continue;
    take_field(line, ' ');  // device
    take_field(line, ' ');  // inode
    const std::string_view path = trim(line);
    visit(Area{*start, *end, *offset, path.starts_with('/')}, access, path);
  }
}

Result<std::string> read_maps(uint32_t tid) {
  return read_file(fmt::format("/proc/{}/maps", tid), max_maps_bytes);
}

std::string_view without_mark(std::string_view path) {
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  return path;
}

struct Listed {
  Area area;
  bool is_code = false;
  std::string_view path;  // as in CodeMapping
  bool is_shared = false;

  std::string link() const { return map_files_link(area.start, area.end); }
  wick_neighbour beside(const Area& hole, std::string_view file) const {
    return {path == file ? area.start - area.file_offset : 0,
            is_code && (area.start == hole.end || area.end == hole.start)};
  }
};

CodeMapping code_between(const Listed& below, const Listed& code, const Listed& above) {
  const Area& area = code.area;
  if (!code.path.empty())
    return {area.start, area.end, area.file_offset, std::string(code.path), code.link()};
  const wick_neighbour lower = below.beside(area, above.path);
  const wick_neighbour upper = above.beside(area, above.path);
  const uint64_t base = above.path.empty() ? 0 : wick_moved_text_base(&lower, area.start, &upper);
  if (base == 0) return {area.start, area.end, code.is_shared ? 1U : 0U};
  return {area.start, area.end, area.start - base, std::string(above.path), above.link()};
}

}  // namespace

std::vector<CodeMapping> parse_code_mappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  Listed below;
  Listed current;
  const auto advance = [&](const Listed& above) {
    if (current.is_code) mappings.push_back(code_between(below, current, above));
    below = std::exchange(current, above);
  };
  for_each_area(maps, [&](const Area& area, std::string_view access, std::string_view path) {
    path = without_mark(path);
    const bool has_file =
        access[3] == 'p' && (area.has_file || path == "[vdso]") && path != "/anon_hugepage";
    advance({area, access[2] == 'x', has_file ? path : "", access[3] == 's'});
  });
  advance({});
  return mappings;
}

Result<std::vector<CodeMapping>> read_code_mappings(uint32_t tid) {
  return parse_code_mappings(TRY(read_maps(tid)));
}

Result<std::vector<CodeMapping>> read_code_and_executable(uint32_t tid) {
  std::vector<CodeMapping> mappings = TRY(read_code_mappings(tid));
  std::error_code error;
  const std::string path = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", tid), error);
  const auto is_its = [&](const CodeMapping& each) { return each.path == without_mark(path); };
  if (!error && !mappings.empty() && std::ranges::none_of(mappings, is_its))
    mappings.push_back({.path = path, .link = "exe"});
  return mappings;
}

Result<std::vector<Area>> read_areas(uint32_t tid) {
  std::vector<Area> areas;
  for_each_area(TRY(read_maps(tid)), [&areas](const Area& area, std::string_view,
                                              std::string_view) { areas.push_back(area); });
  return areas;
}

std::string map_files_link(uint64_t start, uint64_t end) {
  return fmt::format("map_files/{:x}-{:x}", start, end);
}

}  // namespace wick::process
