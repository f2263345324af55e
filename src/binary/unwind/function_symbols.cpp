#include "unwind/function_symbols.hpp"

#include <elf.h>

#include "elf/paged_reader.hpp"

namespace wick::unwind {
namespace {

constexpr uint64_t max_symbol_table_bytes = 2 << 20;
constexpr uint64_t max_symbol_name_bytes = 1024;

void collect_symbols(const elf::ElfFile& file, const elf::Section& table, Range range,
                     std::vector<elf::Address>& starts) {
  if (table.link >= file.sections().size()) return;
  const uint64_t names = file.sections()[table.link].offset;
  elf::PagedReader reader(file, 4 * max_symbol_table_bytes);
  const uint64_t size = std::min(table.size, max_symbol_table_bytes);
  for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= size; at += sizeof(Elf64_Sym)) {
    const auto symbol = reader.read<Elf64_Sym>(table.offset + at);
    if (!symbol) return;
    const int type = ELF64_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !range.contains(symbol->st_value)) continue;
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL) {
      ByteReader name(reader.bytes(names + symbol->st_name, max_symbol_name_bytes));
      if (name.c_string().find(".cold") != std::string_view::npos || !name.ok()) continue;
    }
    starts.push_back(symbol->st_value);
  }
}

}  // namespace

std::vector<elf::Address> function_symbols(const elf::ElfFile& file, Range range) {
  std::vector<elf::Address> starts;
  for (const char* name : {".symtab", ".dynsym"}) {
    if (const elf::Section* table = file.section(name))
      collect_symbols(file, *table, range, starts);
  }
  std::ranges::sort(starts);
  return starts;
}

}  // namespace wick::unwind
