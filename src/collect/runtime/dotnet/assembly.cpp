#include "runtime/dotnet/assembly.hpp"

#include <vector>

namespace wick::runtime::dotnet {
namespace {

constexpr size_t max_nesting = 16;
constexpr size_t max_sections = 16;
constexpr size_t max_debug_entries = 16;
constexpr size_t max_pdb_path_bytes = 1024;
constexpr uint32_t code_view = 2;

struct Directory {
  uint32_t address, size;
};
struct PeSection {
  uint64_t name;
  uint32_t size, address, file_size, file_offset;
  std::array<uint32_t, 4> unused;
};
struct DebugEntry {
  std::array<uint32_t, 3> unused;
  uint32_t type, size, address, file_offset;
};

// An image is either laid out by its sections' addresses, or mapped as the file that it is.
class PeImage {
 public:
  PeImage(const Memory& memory, uint64_t start, bool is_flat) : memory_(memory), start_(start) {
    const uint64_t header = start + memory.read<uint32_t>(start + 60).value_or(0);
    const auto half = [&](uint64_t at) { return memory.read<uint16_t>(header + at).value_or(0); };
    directories_ = header + 24 + (half(24) == 0x20b ? 112 : 96);
    for (size_t i = 0; is_flat && i < std::min<size_t>(half(6), max_sections); ++i) {
      const auto section = memory.read<PeSection>(header + 24 + half(20) + i * sizeof(PeSection));
      if (section) sections_.push_back(*section);
    }
  }

  Directory directory(uint64_t index) const {
    return memory_.read<Directory>(directories_ + 8 * index).value_or(Directory());
  }

  uint64_t at(uint32_t address) const {
    for (const PeSection& each : sections_) {
      if (address - each.address < each.size)
        return start_ + each.file_offset + (address - each.address);
    }
    return start_ + address;
  }

  PdbName find_pdb() const {
    const Directory debug = directory(6);
    for (size_t i = 0; i < std::min(debug.size / sizeof(DebugEntry), max_debug_entries); ++i) {
      const auto entry = memory_.read<DebugEntry>(at(debug.address) + i * sizeof(DebugEntry));
      // Precompiling adds one for the native code, which has no such version.
      if (!entry || entry->type != code_view || entry->unused[2] >> 16 != 0x504d) continue;
      const std::string path = memory_.c_string(at(entry->address) + 24, max_pdb_path_bytes);
      return {path.substr(path.find_last_of("/\\") + 1),
              memory_.read_bytes(at(entry->address) + 4, 16, 16).value_or("")};
    }
    return {};
  }

 private:
  const Memory& memory_;
  uint64_t start_;
  uint64_t directories_ = 0;
  std::vector<PeSection> sections_;
};

// "Total" for "<Total>d__3", and empty for any name that is not of that shape.
std::string_view within_brackets(std::string_view name) {
  const size_t end = name.rfind('>');
  return name.starts_with('<') && end != std::string_view::npos ? name.substr(1, end - 1) : "";
}

std::string method_in_source(std::string_view name) {
  std::string after;
  // "<Total>b__0_0" is a lambda, and "<Total>g__Add|0_0" a local function.
  for (std::string_view outer; !(outer = within_brackets(name)).empty(); name = outer) {
    const std::string_view kind = name.substr(outer.size() + 2);
    if (kind.starts_with("b__")) after.insert(0, ".{lambda}");
    if (kind.starts_with("g__"))
      after.insert(0, "." + std::string(kind.substr(3, kind.find('|') - 3)));
  }
  return std::string(name) + after;
}

}  // namespace

std::string source_name(std::span<const std::string> types, std::string_view method) {
  std::string name;
  for (const std::string_view type : types) {
    if (!type.starts_with('<') || name.empty()) {
      name.append(type.substr(0, type.find('`'))).append(".");
    } else if (!within_brackets(type).empty()) {
      // A state machine.
      const std::string outer = method_in_source(type);
      return name + outer + (method == "MoveNext" ? "" : "." + std::string(method));
    }
  }
  return name + method_in_source(method);
}

std::optional<Assembly> Assembly::open(const Memory& memory, uint64_t image) {
  const auto read = [&memory](uint64_t at, std::span<uint8_t> into) {
    return memory.read(at, into);
  };
  for (const bool is_flat : {false, true}) {
    const PeImage pe(memory, image, is_flat);
    const auto header = memory.read<std::array<uint32_t, 3>>(pe.at(pe.directory(14).address));
    if (!header || (*header)[0] != 72) continue;
    if (auto metadata = Metadata::open(read, pe.at((*header)[2])))
      return Assembly(std::move(*metadata), pe.find_pdb());
  }
  return std::nullopt;
}

std::string Assembly::method_name(uint32_t row) const {
  const std::string method = metadata_.text(metadata_.cell(Table::Method, row, 3));
  std::vector<std::string> types;
  for (uint32_t type = metadata_.last_row_up_to(Table::Type, 5, row);
       type != 0 && types.size() < max_nesting;) {
    const std::string space = metadata_.text(metadata_.cell(Table::Type, type, 2));
    types.insert(types.begin(), (space.empty() ? "" : space + ".") +
                                    metadata_.text(metadata_.cell(Table::Type, type, 1)));
    const bool is_nested = (metadata_.cell(Table::Type, type, 0) & 7) > 1;
    if (!is_nested) break;
    type = metadata_.cell(Table::Nesting, metadata_.last_row_up_to(Table::Nesting, 0, type), 1);
  }
  return method.empty() || types.empty() ? "" : source_name(types, method);
}

}  // namespace wick::runtime::dotnet
