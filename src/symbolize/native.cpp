#include "symbolize/native.hpp"

#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "debuginfo/symbol_search.hpp"

namespace wick::symbolize {

Result<std::unique_ptr<NativeSymbolizer>> NativeSymbolizer::create() {
  return std::make_unique<NativeSymbolizer>();
}

std::vector<std::vector<SourceFrame>> NativeSymbolizer::symbolize(
    const Binary& binary, std::span<const elf::FileOffset> offsets) {
  using debuginfo::SymbolTable;
  const auto file = elf::ElfFile::open(binary.fd);
  std::vector<elf::Address> addresses;
  for (const auto offset : offsets) {
    const auto address = file ? file->address_of(offset) : std::nullopt;
    addresses.push_back(address.value_or(static_cast<uint64_t>(offset)));
  }
  std::vector<SymbolTable> tables;
  if (file) {
    for (const auto& table : {SymbolTable::full(*file), SymbolTable::dynamic(*file)}) {
      if (table) tables.push_back(*table);
    }
  }
  auto sorted = addresses;
  std::ranges::sort(sorted);
  const auto symbols = find_symbols(tables, sorted, [](elf::Address) { return std::nullopt; });
  std::vector<std::vector<SourceFrame>> frames;
  for (const elf::Address address : addresses) {
    const auto& symbol = symbols[std::ranges::lower_bound(sorted, address) - sorted.begin()];
    frames.push_back({{symbol.empty() ? fmt::format("{}+{:#x}", base_name(binary.path), address)
                                      : debuginfo::display_name(symbol)}});
  }
  return frames;
}

void NativeSymbolizer::end_window() {}

}  // namespace wick::symbolize
