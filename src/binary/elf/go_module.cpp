#include "elf/go_module.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "elf/paged_reader.hpp"

namespace wick::elf {
namespace {

constexpr uint64_t module_search_budget = 64 << 20;
constexpr uint64_t module_search_block = 64 << 10;
constexpr int max_module_candidates = 8;

// runtime.moduledata, Go 1.16 to 1.26.
struct ModuleData {
  struct Slice {
    Address address;
    uint64_t length, capacity;
  };

  Address header;
  Slice names, unit_files, files, pc_values, functions, function_index;
  Address buckets, min_pc, max_pc, text, text_end;
  std::array<uint64_t, 14> other_bounds;
  std::array<Address, 12> later_fields;
};

// The start of runtime.pcHeader.
struct PcHeader {
  GoFormat magic;
  uint16_t padding;
  uint8_t instruction_alignment;
  uint8_t pointer_size;
  uint64_t function_count;
};

bool segment_holds(const ElfFile& file, const Segment& segment, std::string_view mark) {
  const auto bytes = file.read(segment.offset, std::min<uint64_t>(segment.file_size, 4096), 4096);
  return bytes && !bytes->empty() &&
         memmem(bytes->data(), bytes->size(), mark.data(), mark.size()) != nullptr;
}

bool has_go_mark(const ElfFile& file) {
  if (!file.sections().empty()) {
    return std::ranges::any_of(file.sections(), [](const Section& section) {
      return section.name.starts_with(".go.") || section.name.ends_with(".gopclntab") ||
             section.name == ".noptrdata";
    });
  }
  // The type and name of the note that holds Go's build id.
  constexpr std::string_view go_note("\4\0\0\0Go\0\0", 8);
  int tried = 0;
  return std::ranges::any_of(file.segments(), [&](const Segment& segment) {
    return segment.type == PT_NOTE && ++tried <= 3 && segment_holds(file, segment, go_note);
  });
}

// Judged by the lengths alone, since lld leaves the pointers of a PIE for the loader to fill in.
bool looks_like_module(const uint8_t* bytes) {
  for (size_t index = 0; index < 6; ++index) {
    ModuleData::Slice slice{};
    std::memcpy(&slice, bytes + offsetof(ModuleData, names) + index * sizeof(slice), sizeof(slice));
    if (slice.length != slice.capacity || slice.length < 2 || slice.length > UINT32_MAX ||
        slice.address == slice.length) {
      return false;
    }
  }
  return true;
}

GoModule::Table relocation_table(const ElfFile& file, PagedReader& reader) {
  GoModule::Table table;
  const Segment* dynamic = file.segment(PT_DYNAMIC);
  for (uint64_t at = 0; dynamic != nullptr && at < dynamic->file_size; at += sizeof(Elf64_Dyn)) {
    const auto entry = reader.read<Elf64_Dyn>(dynamic->offset + at);
    if (!entry || entry->d_tag == DT_NULL) break;
    if (entry->d_tag == DT_RELASZ) table.size = entry->d_un.d_val;
    if (entry->d_tag != DT_RELA) continue;
    table.offset = static_cast<uint64_t>(file.offset_of(entry->d_un.d_ptr).value_or(FileOffset{}));
  }
  return table;
}

void relocate(const ElfFile& file, PagedReader& reader, Address address, ModuleData& data) {
  const GoModule::Table table = relocation_table(file, reader);
  for (uint64_t at = 0; at < table.size; at += sizeof(Elf64_Rela)) {
    const auto entry = reader.read<Elf64_Rela>(table.offset + at);
    if (!entry) return;
    const uint64_t inside = entry->r_offset - address;
    if (inside > sizeof(data) - sizeof(Address) || ELF64_R_SYM(entry->r_info) != 0) continue;
    std::memcpy(reinterpret_cast<uint8_t*>(&data) + inside, &entry->r_addend, sizeof(Address));
  }
}

std::optional<GoModule> module_from(const ElfFile& file, const ModuleData& data) {
  const auto header_offset = file.offset_of(data.header);
  if (!header_offset) return std::nullopt;
  const auto header =
      PagedReader(file, module_search_block).read<PcHeader>(static_cast<uint64_t>(*header_offset));
  if (!header || header->pointer_size != 8 || header->instruction_alignment == 0 ||
      header->function_count + 1 != data.function_index.length ||
      (header->magic != GoFormat::Go116 && header->magic != GoFormat::Go118 &&
       header->magic != GoFormat::Go120)) {
    return std::nullopt;
  }
  const auto table = [&](const ModuleData::Slice& slice, uint64_t element_size) {
    const auto offset = file.offset_of(slice.address);
    return offset ? GoModule::Table{static_cast<uint64_t>(*offset), slice.length * element_size}
                  : GoModule::Table{};
  };
  return GoModule{.format = header->magic,
                  .instruction_alignment = header->instruction_alignment,
                  .function_count = header->function_count,
                  .text = data.text,
                  .names = table(data.names, 1),
                  .unit_files = table(data.unit_files, 4),
                  .files = table(data.files, 1),
                  .pc_values = table(data.pc_values, 1),
                  .functions = table(data.functions, 1),
                  .function_data_candidates = data.later_fields};
}

std::vector<Segment> places_to_search(const ElfFile& file) {
  std::vector<Segment> places;
  for (const char* name : {".go.module", ".noptrdata"}) {
    if (const Section* found = file.section(name)) {
      places.push_back(
          {.offset = found->offset, .address = found->address, .file_size = found->size});
    }
  }
  // Last first: the data that stays writable follows the much larger read-only part.
  std::copy_if(file.segments().rbegin(), file.segments().rend(), std::back_inserter(places),
               [](const Segment& load) { return load.type == PT_LOAD && (load.flags & PF_W); });
  return places;
}

}  // namespace

std::optional<GoModule> find_go_module(const ElfFile& file) {
  if (!has_go_mark(file)) return std::nullopt;
  // A reader charges each byte twice: once from the file and once to its caller.
  PagedReader reader(file, 2 * module_search_budget);
  PagedReader relocations(file, 2 * module_search_budget);
  int candidates = 0;
  for (const Segment& place : places_to_search(file)) {
    for (uint64_t at = (0 - place.address) % 8; at < place.file_size; at += module_search_block) {
      const auto block = reader.bytes(place.offset + at, module_search_block + sizeof(ModuleData));
      if (block.empty()) break;
      for (size_t inside = 0; inside + sizeof(ModuleData) <= block.size(); inside += 8) {
        if (!looks_like_module(block.data() + inside)) continue;
        auto data = ByteReader(block.subspan(inside)).read<ModuleData>();
        if (data.header == 0 && data.names.address == 0 && ++candidates <= max_module_candidates) {
          relocate(file, relocations, place.address + at + inside, data);
        }
        // The names follow the header, which rules out nearly every look-alike without a read.
        if (data.header == 0 || data.names.address - data.header > 4096) continue;
        if (auto module = module_from(file, data)) return module;
        if (++candidates > max_module_candidates) return std::nullopt;
      }
    }
  }
  return std::nullopt;
}

}  // namespace wick::elf
