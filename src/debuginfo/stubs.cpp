#include "debuginfo/stubs.hpp"

#include <array>
#include <cstring>

#include "base/byte_reader.hpp"
#include "debuginfo/demangle.hpp"

namespace wick::debuginfo {
namespace {

using namespace std::string_view_literals;

// Steps through the few instructions that stubs are made of.
class StubCode {
 public:
  StubCode(const elf::ElfFile& file, elf::Address address) : start_(address) {
    if (const auto offset = file.offset_of(address); offset && file.machine() == EM_X86_64) {
      read_at(file.fd(), static_cast<uint64_t>(*offset), bytes_);
    }
    accept("\xf3\x0f\x1e\xfa");  // endbr64
  }

  // The slot of "jmp *slot(%rip)".
  std::optional<elf::Address> jump_slot() {
    if (accept("\x41\xbb")) position_ += 4;  // mov $index,%r11d, from mold
    accept("\xf2");                          // bnd
    return accept("\xff\x25") ? std::optional(relative<int32_t>()) : std::nullopt;
  }

  std::optional<elf::Address> jump_target() {
    if (accept("\xe9")) return relative<int32_t>();
    if (accept("\xeb")) return relative<int8_t>();
    return std::nullopt;
  }

 private:
  bool accept(std::string_view code) {
    if (std::memcmp(&bytes_[position_], code.data(), code.size()) != 0) return false;
    position_ += code.size();
    return true;
  }

  template <typename T>
  elf::Address relative() {
    const T distance = ByteReader(std::span(bytes_).subspan(position_)).read<T>();
    return start_ + position_ + sizeof(T) + static_cast<uint64_t>(int64_t{distance});
  }

  elf::Address start_;
  std::array<uint8_t, 32> bytes_{};
  size_t position_ = 0;
};

std::optional<elf::Address> slot_of_stub(const elf::ElfFile& file, const elf::Section& plt,
                                         elf::Address address) {
  const uint64_t inside = address - plt.address;
  // Stubs take 8 or 16 bytes.
  const auto slot = StubCode(file, address - inside % 8).jump_slot();
  return slot ? slot : StubCode(file, address - inside % 16).jump_slot();
}

std::string relocation_target(const elf::ElfFile& file, const SymbolAt& symbol_at,
                              const Elf64_Rela& relocation) {
  if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_IRELATIVE) {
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
  for (const auto name : {".plt"sv, ".plt.sec"sv, ".plt.got"sv, ".iplt"sv}) {
    const elf::Section* plt = file.section(name);
    for (const elf::Address address : addresses) {
      if (plt == nullptr || address - plt->address >= plt->size) continue;
      if (const auto slot = slot_of_stub(file, *plt, address)) by_slot[*slot].push_back(address);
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

NamesByAddress vdso_jump_targets(const elf::ElfFile& file) {
  NamesByAddress names;
  const auto table = SymbolTable::dynamic(file);
  if (!table) return names;
  table->for_each([&](const Elf64_Sym& symbol) {
    const std::string name = table->name(symbol);
    if (!name.starts_with("__vdso_")) return;
    const auto target = StubCode(file, symbol.st_value).jump_target();
    if (target && !names.emplace(*target, name).second) names[*target].clear();
  });
  return names;
}

}  // namespace wick::debuginfo
