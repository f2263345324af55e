#include "heap/allocator.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "debuginfo/symbol_table.hpp"
#include "elf/exports.hpp"
#include "elf/paged_reader.hpp"
#include "heap/entries.hpp"
#include "heap/returns.hpp"

namespace wick::heap {
namespace {

constexpr uint64_t max_name_table_bytes = 256 << 20;
constexpr uint64_t max_constant_bytes = 64 << 20;
constexpr uint64_t longest_allocator_name = 48;

// jemalloc's two, Rust's for it, tcmalloc's and mimalloc's.
constexpr std::array<std::string_view, 6> name_prefixes = {"",       "je_", "jemalloc_",
                                                           "_rjem_", "tc_", "mi_"};

using RolesByName = std::unordered_map<std::string_view, Role>;

// Names that stand after any of the prefixes.
const RolesByName& known_functions() {
  static const RolesByName table = [] {
    RolesByName roles;
    const auto add = [&roles](Role role, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) roles.emplace(name, role);
    };
    add(Role::Malloc, {"malloc", "valloc", "pvalloc", "mallocx", "zalloc", "malloc_small",
                       "zalloc_small", "malloc_aligned", "zalloc_aligned", "malloc_aligned_at",
                       "zalloc_aligned_at", "new", "new_nothrow", "new_aligned"});
    add(Role::Malloc, {"_Znwm", "_Znam", "_ZnwmRKSt9nothrow_t", "_ZnamRKSt9nothrow_t",
                       "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t",
                       "_ZnwmSt11align_val_tRKSt9nothrow_t", "_ZnamSt11align_val_tRKSt9nothrow_t"});
    add(Role::Calloc, {"calloc", "calloc_aligned", "mallocn", "new_n"});
    add(Role::Realloc, {"realloc", "rallocx", "reallocf", "rezalloc", "realloc_aligned",
                        "rezalloc_aligned", "realloc_aligned_at"});
    add(Role::ReallocArray, {"reallocarray", "reallocn", "recalloc"});
    add(Role::Memalign, {"memalign", "aligned_alloc"});
    add(Role::PosixMemalign, {"posix_memalign"});
    add(Role::Free, {"free", "cfree", "dallocx", "sdallocx", "free_sized", "free_aligned_sized",
                     "free_size", "free_aligned", "free_size_aligned"});
    add(Role::Free, {"_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm", "_ZdlPvRKSt9nothrow_t",
                     "_ZdaPvRKSt9nothrow_t", "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t",
                     "_ZdlPvmSt11align_val_t", "_ZdaPvmSt11align_val_t",
                     "_ZdlPvSt11align_val_tRKSt9nothrow_t", "_ZdaPvSt11align_val_tRKSt9nothrow_t"});
    return roles;
  }();
  return table;
}

// A program's own zalloc or new may take anything, so without a prefix only these names count.
bool is_standard(std::string_view name) {
  constexpr std::array<std::string_view, 17> standard = {"malloc",
                                                         "valloc",
                                                         "pvalloc",
                                                         "mallocx",
                                                         "calloc",
                                                         "realloc",
                                                         "rallocx",
                                                         "reallocarray",
                                                         "memalign",
                                                         "aligned_alloc",
                                                         "posix_memalign",
                                                         "free",
                                                         "cfree",
                                                         "dallocx",
                                                         "sdallocx",
                                                         "free_sized",
                                                         "free_aligned_sized"};
  return name.starts_with("_Z") || std::ranges::find(standard, name) != standard.end();
}

struct Functions {
  // By prefix.
  std::array<std::map<elf::Address, Role>, name_prefixes.size()> families;
  std::array<bool, name_prefixes.size()> has_malloc{};
  std::optional<elf::Address> exit;
  std::set<elf::Address> fillers;

  void add(std::string_view name, elf::Address address) {
    if (name == "exit") exit = address;
    if (returns_first_argument(name) && fillers.size() < max_places) fillers.insert(address);
    for (size_t family = 0; family < families.size(); ++family) {
      if (!name.starts_with(name_prefixes.at(family))) continue;
      const auto known = known_functions().find(name.substr(name_prefixes.at(family).size()));
      if (known == known_functions().end() || (family == 0 && !is_standard(name))) continue;
      // One too many is enough for the file to be refused.
      if (families.at(family).size() > max_places) continue;
      families.at(family).emplace(address, known->second);
      if (known->first.starts_with("malloc")) has_malloc.at(family) = true;
    }
  }

  // Half an allocator would show leaks that are not there. A program that replaces only new and
  // delete gets its memory from malloc, and is seen there.
  std::map<elf::Address, Role> of_whole_families() const {
    std::map<elf::Address, Role> all;
    const auto frees = [](const auto& function) { return function.second == Role::Free; };
    for (size_t index = 0; index < families.size(); ++index) {
      const auto& family = families.at(index);
      if (has_malloc.at(index) && std::ranges::any_of(family, frees)) {
        all.insert(family.begin(), family.end());
      }
    }
    return all;
  }
};

void add_exports(const elf::ElfFile& file, Functions& functions) {
  const elf::Exports exports(file);
  const auto add = [&](const std::string& name) {
    const auto found = exports.find(name);
    if (found) functions.add(name, found->address);
    return found.has_value();
  };
  for (const std::string_view prefix : name_prefixes) {
    if (!add(fmt::format("{}malloc", prefix))) continue;
    for (const auto& known : known_functions()) add(fmt::format("{}{}", prefix, known.first));
    for (const char* name : {"exit", "memset", "memcpy", "memmove"}) add(name);
  }
}

Result<> add_symbols(const elf::ElfFile& file, Functions& functions) {
  const elf::Section* table = file.section(".symtab");
  if (table == nullptr || table->link >= file.sections().size()) return {};
  const uint64_t names = file.sections()[table->link].offset;
  elf::PagedReader reader(file, max_name_table_bytes);
  debuginfo::for_each_record<Elf64_Sym>(
      file.fd(), table->offset, table->size, [&](const Elf64_Sym& symbol) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return;
        ByteReader text(reader.bytes(names + symbol.st_name, longest_allocator_name));
        const std::string_view name = text.c_string();
        if (text.ok()) functions.add(name, symbol.st_value);
      });
  if (reader.exhausted()) return fail(ErrorKind::Failed, "it has too many symbols to search");
  return {};
}

}  // namespace

size_t Allocator::size() const {
  size_t total = 0;
  for (const auto& places : offsets) total += places.size();
  return total;
}

Result<Allocator> find_allocator(const elf::ElfFile& file, bool is_program) {
  Functions found;
  add_exports(file, found);
  if (is_program) TRY(add_symbols(file, found));
  const std::map<elf::Address, Role> functions = found.of_whole_families();
  if (functions.empty()) return Allocator{};

  std::set<elf::Address> allocating;
  for (const auto& [address, role] : functions) {
    if (role != Role::Free) allocating.insert(address);
  }
  const Returns returns = TRY(find_returns(file, allocating, found.fillers));
  std::map<elf::Address, Role> places;
  for (const auto& [start, role] : functions) {
    const elf::Address entry = cheapest_entry(file, start, role == Role::Free ? 1 : 3);
    // A loop that comes back there would look like a new call.
    const auto target = returns.jump_targets.upper_bound(start);
    places.emplace(target != returns.jump_targets.end() && *target <= entry ? start : entry, role);
  }
  if (found.exit) places.emplace(*found.exit, Role::Exit);
  for (const elf::Address address : returns.plain) places.emplace(address, Role::Return);
  for (const elf::Address address : returns.tail_calls) places.emplace(address, Role::TailCall);
  if (places.size() > max_places) {
    return fail(ErrorKind::Failed, "its allocator would need more than {} probes", max_places);
  }
  Allocator allocator;
  for (const auto& [address, role] : places) {
    const auto offset = file.offset_of(address);
    if (!offset) return fail(ErrorKind::Failed, "a symbol of its allocator lies outside the file");
    allocator.offsets.at(static_cast<size_t>(role)).push_back(static_cast<uint64_t>(*offset));
  }
  return allocator;
}

std::string_view unnamed_allocator(const elf::ElfFile& file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> messages = {
      {{"<jemalloc>: ", "jemalloc"},
       {"mimalloc: error: ", "mimalloc"},
       {"tcmalloc: allocation failed", "tcmalloc"}}};
  constexpr uint64_t step = 256 << 10;
  constexpr uint64_t overlap = 32;
  const elf::Section* constants = file.section(".rodata");
  if (constants == nullptr) return {};
  std::vector<uint8_t> block(step + overlap);
  for (uint64_t at = 0; at < std::min(constants->size, max_constant_bytes); at += step) {
    const std::string_view text(reinterpret_cast<const char*>(block.data()),
                                read_at(file.fd(), constants->offset + at, block));
    for (const auto& [message, name] : messages) {
      if (text.find(message) != std::string_view::npos) return name;
    }
  }
  return {};
}

}  // namespace wick::heap
