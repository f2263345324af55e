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

}  // namespace

std::vector<CodeMapping> parse_code_mappings(std::string_view maps) {
  std::vector<CodeMapping> mappings;
  while (!maps.empty()) {
    std::string_view line = take_field(maps, '\n');
    const auto start = parse_integer<uint64_t>(take_field(line, '-'), 16);
    const auto end = parse_integer<uint64_t>(take_field(line, ' '), 16);
    const std::string_view access = take_field(line, ' ');
    const auto offset = parse_integer<uint64_t>(take_field(line, ' '), 16);
    if (!start || !end || !offset || access.size() != 4 || access[2] != 'x') continue;
    take_field(line, ' ');  // device
    take_field(line, ' ');  // inode
    std::string_view path = trim(line);
    constexpr std::string_view deleted = " (deleted)";
    if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
    const bool has_file = access[3] == 'p' && (path.starts_with('/') || path == "[vdso]");
    mappings.push_back({*start, *end, has_file ? *offset : 0, std::string(has_file ? path : "")});
  }
  return mappings;
}

Result<std::vector<CodeMapping>> read_code_mappings(uint32_t tid) {
  return parse_code_mappings(TRY(read_file(fmt::format("/proc/{}/maps", tid), max_maps_bytes)));
}

}  // namespace wick::process
