#include "unwind/function_symbols.hpp"

#include <elf.h>

#include "elf/paged_reader.hpp"

namespace wick::unwind {
namespace {

constexpr uint64_t max_symbol_table_bytes = 2 << 20;
constexpr uint64_t max_symbol_name_bytes = 1024;

void collect_symbols(const elf::ElfFile& file, const elf::Section& table, Range range,
                     const FunctionVisitor& visit) {
  if (table.link >= file.sections().size()) return;
  const uint64_t names = file.sections()[table.link].offset;
  elf::PagedReader reader(file, 4 * max_symbol_table_bytes);
  const uint64_t size = std::min(table.size, max_symbol_table_bytes);
  for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= size; at += sizeof(Elf64_Sym)) {
    const auto symbol = reader.read<Elf64_Sym>(table.offset + at);
    if (!symbol) return;
    const int type = ELF64_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !range.contains(symbol->st_value)) continue;
    ByteReader text(reader.bytes(names + symbol->st_name, max_symbol_name_bytes));
    const std::string_view name = text.c_string();
    if (text.ok() || ELF64_ST_BIND(symbol->st_info) != STB_LOCAL)
      visit({symbol->st_value, symbol->st_value + symbol->st_size}, name);
  }
}

}  // namespace

void for_each_function(const elf::ElfFile& file, Range range, const FunctionVisitor& visit) {
  for (const char* name : {".symtab", ".dynsym"}) {
    if (const elf::Section* table = file.section(name)) collect_symbols(file, *table, range, visit);
  }
}

std::vector<elf::Address> function_symbols(const elf::ElfFile& file, Range range) {
  std::vector<elf::Address> starts;
  for_each_function(file, range, [&](Range code, std::string_view name) {
    if (name.find(".cold") == std::string_view::npos) starts.push_back(code.begin);
  });
  std::ranges::sort(starts);
  return starts;
}

}  // namespace wick::unwind
