#include "debuginfo/stubs.hpp"

#include <array>

#include "debuginfo/demangle.hpp"
#include "debuginfo/stub_code.hpp"

namespace wick::debuginfo {
namespace {

using namespace std::string_view_literals;

constexpr std::array plt_sections = {".plt"sv, ".plt.sec"sv, ".plt.got"sv, ".iplt"sv};

std::string relocation_target(const elf::ElfFile& file, const SymbolAt& symbol_at,
                              const Elf64_Rela& relocation) {
  const uint64_t by_resolver =
      file.machine() == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE;
  if (ELF64_R_TYPE(relocation.r_info) == by_resolver) {
    return symbol_at(static_cast<elf::Address>(relocation.r_addend));
  }
  const auto table = SymbolTable::dynamic(file);
  const auto symbol = table ? table->at(ELF64_R_SYM(relocation.r_info)) : std::nullopt;
  return symbol ? table->name(*symbol) : std::string();
}

}  // namespace

NamesByAddress plt_names(const elf::ElfFile& file, const SymbolAt& symbol_at,
                         std::span<const elf::Address> addresses) {
  std::map<elf::Address, std::vector<elf::Address>> by_slot;
  for (const auto name : plt_sections) {
    const elf::Section* plt = file.section(name);
    for (const elf::Address address : addresses) {
      if (plt == nullptr || address - plt->address >= plt->size) continue;
      if (const auto slot = slot_of_stub(file, plt->address, address))
        by_slot[*slot].push_back(address);
    }
  }
  NamesByAddress names;
  // .rela.dyn can be megabytes, and only .plt.got needs it.
  for (const auto name : {".rela.plt"sv, ".rela.iplt"sv, ".rela.dyn"sv}) {
    const elf::Section* section = file.section(name);
    if (section == nullptr || by_slot.empty()) continue;
    for_each_record<Elf64_Rela>(file.fd(), section->offset, section->size, [&](const auto& entry) {
      const auto stub = by_slot.extract(entry.r_offset);
      const std::string target = stub ? relocation_target(file, symbol_at, entry) : std::string();
      if (target.empty()) return;
      for (const elf::Address address : stub.mapped()) {
        names[address] = bounded_name(display_name(target) + "@plt");
      }
    });
  }
  return names;
}

bool holds_stubs(const elf::ElfFile& file, elf::Address begin, elf::Address end) {
  return std::ranges::any_of(plt_sections, [&](std::string_view name) {
    const elf::Section* plt = file.section(name);
    return plt != nullptr && begin < plt->address + plt->size && plt->address < end;
  });
}

NamesByAddress vdso_jump_targets(const elf::ElfFile& file) {
  NamesByAddress names;
  const auto table = SymbolTable::dynamic(file);
  if (!table) return names;
  table->for_each([&](const Elf64_Sym& symbol) {
    const std::string name = table->name(symbol);
    if (!name.starts_with("__vdso_") && !name.starts_with("__kernel_")) return;
    const auto target = target_of_jump(file, symbol.st_value);
    if (target && !names.emplace(*target, name).second) names[*target].clear();
  });
  return names;
}

}  // namespace wick::debuginfo
