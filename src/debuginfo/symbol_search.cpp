#include "debuginfo/symbol_search.hpp"

#include <tuple>

#include "debuginfo/demangle.hpp"

namespace wick::debuginfo {
namespace {

constexpr size_t max_aliases = 32;

// Hand-written routines are short. Code further from an unsized symbol is likely another's.
constexpr uint64_t max_unsized_reach = 4096;

struct Alias {
  const SymbolTable* table;
  Elf64_Sym symbol;
};

// The symbols that start last among those offered.
struct LatestSymbols {
  elf::Address start = 0;
  std::vector<Alias> aliases;

  void offer(const Alias& alias) {
    if (alias.symbol.st_value < start) return;
    if (alias.symbol.st_value > start) aliases.clear();
    start = alias.symbol.st_value;
    if (aliases.size() < max_aliases) aliases.push_back(alias);
  }
};

struct Candidates {
  LatestSymbols covering;   // sized, and the address is inside
  LatestSymbols preceding;  // sized or not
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

// Without unwind tables, an unsized function reaches to the next symbol. That holds only if no
// symbol was stripped, and not for local ones: the C runtime's precede any code at all.
bool reaches(const Alias& alias, elf::Address address) {
  const auto sections = alias.table->file().sections();
  if (is_local(alias.symbol) || alias.symbol.st_shndx >= sections.size()) return false;
  const elf::Section& section = sections[alias.symbol.st_shndx];
  return (section.flags & SHF_EXECINSTR) != 0 && address - section.address < section.size &&
         address - alias.symbol.st_value < max_unsized_reach;
}

std::string unsized_symbol(LatestSymbols nearest, elf::Address address, bool nothing_stripped,
                           const FunctionStart& function_start) {
  auto& aliases = nearest.aliases;
  const auto sized = [](const Alias& alias) { return alias.symbol.st_size != 0; };
  if (aliases.empty() || std::ranges::any_of(aliases, sized)) return {};
  // Local labels mark places, not functions; so do the linker's, such as __start_SECTION.
  const auto start = function_start(address);
  std::erase_if(aliases, [&](const Alias& alias) {
    if (ELF64_ST_TYPE(alias.symbol.st_info) != STT_NOTYPE) return false;
    return is_local(alias.symbol) || alias.table->name(alias.symbol).starts_with("__start_");
  });
  if (address == nearest.start || start == nearest.start) return best_alias(aliases);
  if (start || !nothing_stripped || function_start(nearest.start)) return {};
  std::erase_if(aliases, [&](const Alias& alias) { return !reaches(alias, address); });
  return best_alias(aliases);
}

}  // namespace

std::vector<std::string> find_symbols(std::span<const SymbolTable> tables,
                                      std::span<const elf::Address> addresses,
                                      const FunctionStart& function_start) {
  std::vector<Candidates> found(addresses.size());
  bool nothing_stripped = false;
  for (const SymbolTable& table : tables) {
    table.for_each([&](const Elf64_Sym& symbol) {
      if (!may_be_code(symbol)) return;
      // Hidden symbols become local but survive `strip -x`, so they prove nothing.
      nothing_stripped |= symbol.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC) &&
                          ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
      size_t next = std::ranges::lower_bound(addresses, symbol.st_value) - addresses.begin();
      if (next == addresses.size()) return;
      found[next].preceding.offer({&table, symbol});
      for (; next < addresses.size() && addresses[next] - symbol.st_value < symbol.st_size;
           ++next) {
        found[next].covering.offer({&table, symbol});
      }
    });
  }
  std::vector<std::string> names;
  const LatestSymbols* nearest = nullptr;
  for (size_t index = 0; index < addresses.size(); ++index) {
    const auto& [covering, preceding] = found[index];
    // A symbol was offered only to the first address after it.
    if (nearest == nullptr || !preceding.aliases.empty()) nearest = &preceding;
    names.push_back(covering.aliases.empty() ? unsized_symbol(*nearest, addresses[index],
                                                              nothing_stripped, function_start)
                                             : best_alias(covering.aliases));
  }
  return names;
}

}  // namespace wick::debuginfo
