#include "sampler/unlink_walkers.hpp"

#include <elf.h>

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/walker_list.h"

namespace wick::sampler {
namespace {

// As bpf/runtimes.h names them.
constexpr std::string_view empty_walker = "absent_walker";

std::vector<std::string_view> walkers_outside(uint64_t kept) {
  std::vector<std::string_view> names;
#define ADD_WALKERS(name, KIND)               \
  if ((kept >> WICK_RUNTIME_##KIND & 1) == 0) \
    names.insert(names.end(), {"step_" #name, "walk_" #name "_chain", "wick_" #name "_context"});
  WICK_FRAME_WALKERS(ADD_WALKERS)
  return names;
}

template <typename Entry>
std::span<Entry> entries_of(std::string& object, const Elf64_Shdr& section) {
  return {reinterpret_cast<Entry*>(&object[section.sh_offset]), section.sh_size / sizeof(Entry)};
}

}  // namespace

std::string unlink_walkers(std::string_view object, uint64_t kept) {
  std::string copy(object);
  const auto absent = walkers_outside(kept);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(copy.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&copy[header.e_shoff]),
                           header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_REL) continue;
    const Elf64_Shdr& table = sections[section.sh_link];
    const auto symbols = entries_of<const Elf64_Sym>(copy, table);
    const auto name_of = [&](const Elf64_Sym& symbol) {
      return std::string_view(&copy[sections[table.sh_link].sh_offset + symbol.st_name]);
    };
    const uint64_t empty = std::ranges::find(symbols, empty_walker, name_of) - symbols.begin();
    for (Elf64_Rel& call : entries_of<Elf64_Rel>(copy, section)) {
      if (std::ranges::count(absent, name_of(symbols[ELF64_R_SYM(call.r_info)])) == 0) continue;
      call.r_info = ELF64_R_INFO(empty, ELF64_R_TYPE(call.r_info));
    }
  }
  return copy;
}

}  // namespace wick::sampler
