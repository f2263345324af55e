#include "process/mappings.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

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

}  // namespace

std::vector<CodeMapping> parse_code_mappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  for_each_area(maps, [&](const Area& area, std::string_view access, std::string_view path) {
    if (access[2] != 'x') return;
    constexpr std::string_view deleted = " (deleted)";
    if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
    const bool has_file = access[3] == 'p' && (area.has_file || path == "[vdso]");
    mappings.push_back(
        {area.start, area.end, has_file ? area.file_offset : 0, std::string(has_file ? path : "")});
  });
  return mappings;
}

Result<std::vector<CodeMapping>> read_code_mappings(uint32_t tid) {
  return parse_code_mappings(TRY(read_maps(tid)));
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
