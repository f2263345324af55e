#include "binary.hpp"

#include <elf.h>

#include <array>
#include <bit>
#include <cstring>
#include <set>
#include <stdexcept>

#include "base/files.hpp"

namespace wick::test {
namespace {

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

}  // namespace

Binary::Binary(const std::string& path)
    : fd_(or_throw(open_regular(path))),
      file_(or_throw(elf::ElfFile::open(fd_.get()))),
      builder_(file_) {}

wick_rule Binary::rule_at(elf::Address address) {
  const auto offset = static_cast<uint64_t>(file_.offset_of(address).value());
  const auto index = static_cast<uint32_t>(offset >> WICK_CHUNK_BITS);
  const auto [found, is_new] = chunks_.try_emplace(index);
  unwind::Chunk& chunk = found->second;
  if (is_new) {
    chunk = builder_.build(index);
    if (!is_well_formed(chunk)) throw std::runtime_error("malformed chunk");
  }
  const auto key = static_cast<wick_row>(offset << 16 | 0xffff);
  return chunk.rules[*(std::upper_bound(chunk.rows.begin(), chunk.rows.end(), key) - 1) & 0xffff];
}

std::map<std::string, elf::Address> Binary::symbols() const {
  const elf::Section& table = *file_.section(".symtab");
  const elf::Section& names = file_.sections()[table.link];
  const auto text = file_.read(names.offset, names.size, names.size).value();
  const auto entries = file_.read(table.offset, table.size, table.size).value();
  std::map<std::string, elf::Address> found;
  for (ByteReader reader(entries); !reader.at_end();) {
    const auto symbol = reader.read<Elf64_Sym>();
    found.emplace(reinterpret_cast<const char*>(&text.at(symbol.st_name)), symbol.st_value);
  }
  return found;
}

std::vector<unwind::x86_64::Instruction> Binary::instructions(unwind::Range range) const {
  const auto offset = static_cast<uint64_t>(file_.offset_of(range.begin).value());
  const auto bytes = file_.read(offset, range.size(), range.size()).value();
  const unwind::Code code{range.begin, bytes};
  std::vector<unwind::x86_64::Instruction> all;
  for (auto one = unwind::x86_64::decode(code, range.begin); one;
       one = unwind::x86_64::decode(code, one->next())) {
    all.push_back(*one);
  }
  return all;
}

bool is_well_formed(const unwind::Chunk& chunk) {
  std::set<std::array<uint64_t, 2>> distinct;
  for (const wick_rule& rule : chunk.rules) {
    if (rule.kind > WICK_RULE_GO_CGOCALL || rule.cfa_register > 31 || rule.index_register > 15) {
      return false;
    }
    distinct.insert(std::bit_cast<std::array<uint64_t, 2>>(rule));
  }
  if (distinct.size() != chunk.rules.size() || distinct.size() > WICK_CHUNK_MAX_RULES) return false;
  const auto out_of_order = [](wick_row one, wick_row two) {
    return one >> 16 >= two >> 16 || (one & 0xffff) == (two & 0xffff);
  };
  return !chunk.rows.empty() && chunk.rows[0] >> 16 == 0 &&
         std::ranges::adjacent_find(chunk.rows, out_of_order) == chunk.rows.end() &&
         std::ranges::all_of(chunk.rows,
                             [&](wick_row row) { return (row & 0xffff) < chunk.rules.size(); });
}

std::string describe(const wick_rule& rule) {
  constexpr std::array kinds{"unknown",    "",        "*",           "plt ",
                             "signal",     "root",    "unsupported", "systemstack ",
                             "morestack ", "cgocall "};
  constexpr std::array names{"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
                             "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
  std::string text = kinds.at(rule.kind);
  if (rule.kind == WICK_RULE_UNKNOWN ||
      (rule.kind >= WICK_RULE_SIGNAL && rule.kind <= WICK_RULE_UNSUPPORTED)) {
    return text;
  }
  const auto has = [&](int flag) { return (rule.flags & flag) != 0; };
  text += fmt::format("{}{:+}", names.at(rule.cfa_register), rule.cfa_offset);
  if (has(WICK_RULE_HAS_INDEX)) text += fmt::format("+8*{}", names.at(rule.index_register));
  if (rule.argument != 0) text += fmt::format(" arg{:+}", rule.argument);
  if (has(WICK_RULE_RA_IN_REGISTER)) {
    text += fmt::format(" ra={}", names.at(rule.ra_offset));
  } else if (rule.ra_offset != -8) {
    text += fmt::format(" ra{:+}", rule.ra_offset);
  }
  const auto add_slot = [&](const char* name, int offset, int from_fp, int lost) {
    if (has(lost)) text += fmt::format(" {}=lost", name);
    if (has(from_fp)) text += fmt::format(" {}@rbp{:+}", name, offset);
    if (!has(from_fp) && offset != 0) text += fmt::format(" {}{:+}", name, offset);
  };
  add_slot("fp", rule.fp_offset, WICK_RULE_FP_FROM_FP, WICK_RULE_FP_LOST);
  add_slot("aux", rule.aux_offset, WICK_RULE_AUX_FROM_FP, WICK_RULE_AUX_LOST);
  return has(WICK_RULE_CALLER_INTERRUPTED) ? text + " interrupted" : text;
}

std::string without_sections(const std::string& path) {
  return or_throw(read_file(path, 1 << 28)).replace(offsetof(Elf64_Ehdr, e_shnum), 2, 2, '\0');
}

std::string without_cfi(const std::string& path) {
  std::string bytes = or_throw(read_file(path, 1 << 28));
  Elf64_Ehdr header{};
  std::memcpy(&header, bytes.data(), sizeof(header));
  const Binary binary(path);
  if (const elf::Segment* table = binary.file().segment(PT_GNU_EH_FRAME)) {
    const size_t index = table - binary.file().segments().data();
    bytes.replace(header.e_phoff + index * sizeof(Elf64_Phdr), 4, 4, '\0');
  }
  for (const char* name : {".eh_frame", ".debug_frame"}) {
    const elf::Section* section = binary.file().section(name);
    if (section == nullptr) continue;
    const size_t index = section - binary.file().sections().data();
    bytes.replace(header.e_shoff + index * sizeof(Elf64_Shdr), 4, 4, '\0');
  }
  return bytes;
}

}  // namespace wick::test
