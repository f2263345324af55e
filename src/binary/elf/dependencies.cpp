#include "elf/dependencies.hpp"

#include <elf.h>

#include <algorithm>

#include "base/byte_reader.hpp"
#include "base/text.hpp"
#include "elf/exports.hpp"
#include "elf/paged_reader.hpp"

namespace wick::elf {

Dependencies dependencies_of(const ElfFile& file) {
  constexpr uint64_t longest_text = 4096;
  PagedReader reader(file, 4 << 20);
  const auto text_at = [&reader](uint64_t offset) {
    return std::string(ByteReader(reader.bytes(offset, longest_text)).c_string());
  };
  Dependencies found;
  if (const Segment* loader = file.segment(PT_INTERP)) found.loader = text_at(loader->offset);
  const std::vector<DynamicEntry> entries = dynamic_entries(file);
  const auto table = std::ranges::find(entries, DT_STRTAB, &DynamicEntry::tag);
  const auto strings = table != entries.end() ? file.offset_of(table->value) : std::nullopt;
  if (!strings) return found;
  for (const auto& [tag, value] : entries) {
    if (tag != DT_NEEDED && tag != DT_RUNPATH && tag != DT_RPATH) continue;
    const std::string text = text_at(static_cast<uint64_t>(*strings) + value);
    if (tag == DT_NEEDED) {
      found.libraries.push_back(text);
    } else if (found.run_path.empty() || tag == DT_RUNPATH) {
      const auto folders = split(text, ':');
      found.run_path.assign(folders.begin(), folders.end());
      found.precedes_variable = tag == DT_RPATH;
    }
  }
  return found;
}

std::string with_origin(std::string_view folder, std::string_view origin) {
  for (const std::string_view word : {"$ORIGIN", "${ORIGIN}"}) {
    if (folder.starts_with(word)) return fmt::format("{}{}", origin, folder.substr(word.size()));
  }
  return std::string(folder);
}

}  // namespace wick::elf
