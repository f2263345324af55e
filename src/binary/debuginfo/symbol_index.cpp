#include "debuginfo/symbol_index.hpp"

#include <tuple>

#include "debuginfo/demangle.hpp"

namespace wick::debuginfo {
namespace {

constexpr size_t max_symbols = 4 << 20;
constexpr size_t max_aliases = 32;
constexpr int max_enclosing_symbols = 64;

// Hand-written routines are short. Code further from an unsized symbol is likely another's.
constexpr uint64_t max_unsized_reach = 4096;

struct Alias {
  const SymbolTable* table;
  Elf64_Sym symbol;
};

bool is_local(const Elf64_Sym& symbol) {
  return ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
}

bool may_be_code(const Elf64_Sym& symbol) {
  const int type = ELF64_ST_TYPE(symbol.st_info);
  return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
         symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS && symbol.st_name != 0;
}

// The public name has the fewest leading underscores, is not local, and is the shortest.
std::string best_alias(std::span<const Alias> aliases) {
  std::optional<std::tuple<size_t, bool, size_t, std::string>> best;
  for (const Alias& alias : aliases) {
    const std::string name(undecorated(alias.table->name(alias.symbol)));
    if (name.empty()) continue;
    // The vDSO's plain aliases would be mistaken for the C library's functions that call them.
    const size_t underscores =
        name.starts_with("__vdso_") ? 0 : 1 + std::min(name.find_first_not_of('_'), name.size());
    const bool obsolete = name == "index" || name == "rindex" || name == "bcmp";
    std::tuple rank(underscores, obsolete || is_local(alias.symbol), name.size(), name);
    if (!best || rank < *best) best = std::move(rank);
  }
  return best ? std::get<std::string>(*best) : std::string();
}

// As `open64` and `readdir64_r` are.
bool is_variant(std::string_view name, std::string_view of) {
  const size_t large = name.find("64");
  return name.starts_with(of) || name.ends_with(of) ||
         (large != std::string_view::npos && of.starts_with(name.substr(0, large)) &&
          of.size() < name.size() && of.back() == name.back());
}

// An alias that someone wrote is weak, reserved or a variant of the name. Anything
// else with the same code is another function, which a compiler or linker has folded in.
bool is_twin(std::string_view name, const Alias& alias, std::string_view other) {
  if (name.empty() || other.empty() || ELF64_ST_TYPE(alias.symbol.st_info) != STT_FUNC)
    return false;
  const auto is_mangled = [](auto text) {
    return text.starts_with("_Z") || text.starts_with("_R");
  };
  if (is_mangled(name) && is_mangled(other)) return name != other;
  return ELF64_ST_BIND(alias.symbol.st_info) != STB_WEAK && !name.starts_with('_') &&
         !other.starts_with('_') && !is_variant(name, other) && !is_variant(other, name);
}

std::vector<std::string> twins_of(const std::string& name, std::span<const Alias> aliases) {
  std::vector<std::string> twins;
  if (aliases.size() == 1) return twins;
  for (const Alias& alias : aliases) {
    std::string other(undecorated(alias.table->name(alias.symbol)));
    const bool is_weak = ELF64_ST_BIND(alias.symbol.st_info) == STB_WEAK;
    if (other == name && is_weak && !name.starts_with("_Z")) return {};
    // Only a C library gives a function a reserved name beside its public ones.
    if (other.starts_with("__") && other.ends_with(name)) return {};
    if (is_twin(name, alias, other)) twins.push_back(std::move(other));
  }
  return twins;
}

// Without unwind tables, an unsized function reaches to the next symbol. That holds only if no
// symbol was stripped, and not for local ones: the C runtime's precede any code at all.
bool reaches(const Alias& alias, elf::Address address) {
  const auto sections = alias.table->file().sections();
  if (is_local(alias.symbol) || alias.symbol.st_shndx >= sections.size()) return false;
  const elf::Section& section = sections[alias.symbol.st_shndx];
  return (section.flags & SHF_EXECINSTR) != 0 && address - section.address < section.size &&
         address - alias.symbol.st_value < max_unsized_reach;
}

// `aliases` are the symbols that start last before `address`.
std::string unsized_symbol(std::vector<Alias> aliases, elf::Address address, bool nothing_stripped,
                           const FunctionStart& function_start) {
  const auto sized = [](const Alias& alias) { return alias.symbol.st_size != 0; };
  if (aliases.empty() || std::ranges::any_of(aliases, sized)) return {};
  const elf::Address nearest = aliases.front().symbol.st_value;
  // Local labels mark places, not functions; so do the linker's, such as __start_SECTION.
  const auto start = function_start(address);
  std::erase_if(aliases, [&](const Alias& alias) {
    if (ELF64_ST_TYPE(alias.symbol.st_info) != STT_NOTYPE) return false;
    return is_local(alias.symbol) || alias.table->name(alias.symbol).starts_with("__start_");
  });
  // A signal trampoline's unwind entry starts a byte early, since it is returned to, not called.
  if (address == nearest || start == nearest || start == nearest - 1) return best_alias(aliases);
  if (start || !nothing_stripped || function_start(nearest)) return {};
  std::erase_if(aliases, [&](const Alias& alias) { return !reaches(alias, address); });
  return best_alias(aliases);
}

using SymbolReader = SortedTable<IndexedSymbol>::Reader;

// The symbols that start together with the one before position `end`.
std::vector<Alias> group_before(SymbolReader& reader, size_t end,
                                std::span<const SymbolTable> tables) {
  std::vector<Alias> aliases;
  for (; end > 0 && aliases.size() < max_aliases; --end) {
    const IndexedSymbol found = reader.at(end - 1);
    if (found.table >= tables.size()) break;
    if (!aliases.empty() && found.key != aliases.front().symbol.st_value) break;
    aliases.push_back({&tables[found.table],
                       {.st_name = found.name,
                        .st_info = found.info,
                        .st_shndx = found.section,
                        .st_value = found.key,
                        .st_size = found.size}});
  }
  return aliases;
}

// Of the symbols that `address` is inside, those that start last.
std::vector<Alias> covering(SymbolReader& reader, size_t end, std::span<const SymbolTable> tables,
                            elf::Address address) {
  for (int step = 0; step < max_enclosing_symbols && end > 0; ++step) {
    auto aliases = group_before(reader, end, tables);
    std::erase_if(aliases, [&](const Alias& alias) {
      return address - alias.symbol.st_value >= alias.symbol.st_size;
    });
    if (!aliases.empty()) return aliases;
    end = reader.at(end - 1).enclosing;
  }
  return {};
}

FoundSymbol find_symbol(SymbolReader& reader, std::span<const SymbolTable> tables,
                        elf::Address address, bool nothing_stripped,
                        const FunctionStart& function_start) {
  const size_t end = reader.count_up_to(address);
  const elf::Address next = end < reader.size() ? reader.at(end).key : UINT64_MAX;
  if (end == 0) return {.end = next};
  const IndexedSymbol longest = reader.at(end - 1);
  const std::vector<Alias> nearest = group_before(reader, end, tables);
  const std::vector<Alias> inside = covering(reader, end, tables, address);
  if (inside.empty()) {
    std::string name = unsized_symbol(nearest, address, nothing_stripped, function_start);
    if (!name.empty() || longest.enclosing != 0) return {std::move(name)};
    return {{}, longest.key + std::max(longest.size, 1U), next};
  }
  FoundSymbol found{best_alias(inside)};
  found.twins = twins_of(found.name, inside);
  const bool is_plain = std::ranges::all_of(nearest, [&](const Alias& alias) {
    return alias.symbol.st_size == longest.size || alias.symbol.st_size == 0;
  });
  if (found.name.empty() || !is_plain || address - longest.key >= longest.size) return found;
  found.begin = longest.key;
  found.end = std::min(next, longest.key + longest.size);
  return found;
}

void link_enclosing(std::span<IndexedSymbol> sorted) {
  std::vector<uint32_t> open;  // the last, and so the longest, of each group that may still cover
  for (uint32_t index = 0; index < sorted.size(); ++index) {
    IndexedSymbol& symbol = sorted[index];
    while (!open.empty() && symbol.key - sorted[open.back()].key >= sorted[open.back()].size) {
      open.pop_back();
    }
    symbol.enclosing = open.empty() ? 0 : open.back() + 1;
    if (index + 1 < sorted.size() && sorted[index + 1].key != symbol.key) open.push_back(index);
  }
}

}  // namespace

SymbolIndex::SymbolIndex(std::span<const SymbolTable> tables, Scratch& scratch) {
  std::vector<IndexedSymbol> symbols;
  uint64_t most = 0;
  for (const SymbolTable& table : tables) most += table.size();
  // Growing would hold two copies at once. Pages that stay unused cost nothing.
  symbols.reserve(std::min<uint64_t>(most, max_symbols));
  bool complete = true;
  for (size_t number = 0; number < tables.size(); ++number) {
    tables[number].for_each([&](const Elf64_Sym& symbol) {
      if (!may_be_code(symbol)) return;
      // Hidden symbols become local but survive `strip -x`, so they prove nothing.
      nothing_stripped_ |= symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC) &&
                           ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
      complete = symbols.size() < max_symbols;
      if (!complete) return;
      const auto size = static_cast<uint32_t>(std::min<uint64_t>(symbol.st_size, UINT32_MAX));
      symbols.push_back({symbol.st_value, size, symbol.st_name, 0, symbol.st_shndx, symbol.st_info,
                         static_cast<uint8_t>(number)});
    });
  }
  nothing_stripped_ &= complete;
  std::ranges::sort(symbols, {}, [](const auto& each) { return std::pair(each.key, each.size); });
  link_enclosing(symbols);
  symbols_ = {scratch, symbols};
}

std::vector<FoundSymbol> SymbolIndex::find(std::span<const SymbolTable> tables,
                                           std::span<const elf::Address> addresses,
                                           const FunctionStart& function_start) const {
  SymbolReader reader(symbols_);
  std::vector<FoundSymbol> found;
  for (const elf::Address address : addresses) {
    const bool repeats = !found.empty() && !found.back().name.empty() && address < found.back().end;
    found.push_back(repeats
                        ? found.back()
                        : find_symbol(reader, tables, address, nothing_stripped_, function_start));
  }
  return found;
}

}  // namespace wick::debuginfo
