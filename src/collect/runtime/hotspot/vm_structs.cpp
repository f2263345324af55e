#include "runtime/hotspot/vm_structs.hpp"

#include <algorithm>

#include "base/lru.hpp"
#include "elf/exports.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr size_t max_table_entries = 8192;
constexpr size_t max_c_string_bytes = 256;
constexpr size_t table_page_bytes = 4096;

// Each follows "gHotSpotVM".
constexpr std::array<std::string_view, std::tuple_size_v<TableSymbols>> table_symbol_names = {
    "Structs",
    "StructEntryArrayStride",
    "StructEntryTypeNameOffset",
    "StructEntryFieldNameOffset",
    "StructEntryIsStaticOffset",
    "StructEntryOffsetOffset",
    "StructEntryAddressOffset",
    "Types",
    "TypeEntryArrayStride",
    "TypeEntryTypeNameOffset",
    "TypeEntrySizeOffset",
};

// The tables and their names lie close together, so this saves thousands of system calls.
class TablePages {
 public:
  explicit TablePages(const Memory& memory) : memory_(memory) {}

  // Zero if it cannot be read.
  template <typename T>
  T number(uint64_t address) {
    T value{};
    const std::string_view bytes = from(address);
    if (bytes.size() >= sizeof value) bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string text_behind(uint64_t pointer) {
    const auto address = number<uint64_t>(pointer);
    const std::string_view bytes = from(address).substr(0, max_c_string_bytes);
    const size_t length = bytes.find('\0');
    return length != std::string_view::npos ? std::string(bytes.substr(0, length))
                                            : read_c_string(memory_, address).value_or("");
  }

 private:
  std::string_view from(uint64_t address) {
    const uint64_t start = address - address % table_page_bytes;
    const std::string* page = pages_.find(start);
    if (page == nullptr) {
      page = &pages_.insert(
          start, memory_.read_bytes(start, table_page_bytes, table_page_bytes).value_or(""));
    }
    return page->empty() ? std::string_view() : std::string_view(*page).substr(address - start);
  }

  const Memory& memory_;
  Lru<uint64_t, std::string> pages_{64};
};

}  // namespace

std::optional<TableSymbols> find_table_symbols(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  TableSymbols symbols{};
  for (size_t index = 0; index < symbols.size(); ++index) {
    const auto found = exports.find(fmt::format("gHotSpotVM{}", table_symbol_names.at(index)));
    if (!found) return std::nullopt;
    symbols.at(index) = found->address;
  }
  return symbols;
}

VmStructs VmStructs::read(const Memory& memory, const TableSymbols& symbols, uint64_t bias) {
  TablePages pages(memory);
  const auto value = [&](std::string_view name) {
    const auto index = std::ranges::find(table_symbol_names, name) - table_symbol_names.begin();
    return pages.number<uint64_t>(bias + symbols.at(index));
  };
  VmStructs tables;
  for (size_t i = 0; i < max_table_entries; ++i) {
    const uint64_t entry = value("Structs") + i * value("StructEntryArrayStride");
    const std::string type = pages.text_behind(entry + value("StructEntryTypeNameOffset"));
    if (type.empty()) break;
    const bool is_static = pages.number<int32_t>(entry + value("StructEntryIsStaticOffset")) != 0;
    const uint64_t place =
        value(is_static ? "StructEntryAddressOffset" : "StructEntryOffsetOffset");
    tables.values_.emplace(
        type + "::" + pages.text_behind(entry + value("StructEntryFieldNameOffset")),
        pages.number<uint64_t>(entry + place));
  }
  for (size_t i = 0; i < max_table_entries; ++i) {
    const uint64_t entry = value("Types") + i * value("TypeEntryArrayStride");
    const std::string type = pages.text_behind(entry + value("TypeEntryTypeNameOffset"));
    if (type.empty()) break;
    tables.values_.emplace(type, pages.number<uint64_t>(entry + value("TypeEntrySizeOffset")));
  }
  return tables;
}

std::optional<uint64_t> VmStructs::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::pair<std::string, uint64_t>> VmStructs::starting_with(
    std::string_view prefix) const {
  std::vector<std::pair<std::string, uint64_t>> found;
  for (auto at = values_.lower_bound(prefix); at != values_.end() && at->first.starts_with(prefix);
       ++at) {
    found.emplace_back(at->first.substr(prefix.size()), at->second);
  }
  return found;
}

std::optional<std::string> read_c_string(const Memory& memory, uint64_t address) {
  std::string text;
  while (text.size() < max_c_string_bytes) {
    // The next page may not be mapped.
    const uint64_t at = address + text.size();
    const uint64_t size =
        std::min(table_page_bytes - at % table_page_bytes, max_c_string_bytes - text.size());
    const auto bytes = memory.read_bytes(at, size, size);
    if (!bytes) break;
    const size_t length = bytes->find('\0');
    text.append(*bytes, 0, length);
    if (length != std::string::npos) return text;
  }
  return std::nullopt;
}

}  // namespace wick::runtime::hotspot
