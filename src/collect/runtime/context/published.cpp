#include "runtime/context/published.hpp"

#include <elf.h>

#include <map>

#include "base/byte_reader.hpp"
#include "runtime/context/reading.hpp"
#include "runtime/file_facts.hpp"

namespace wick::runtime::context {
namespace {

constexpr std::string_view record_symbol = "otel_thread_ctx_v1";
constexpr uint64_t max_relocation_bytes = 16 << 20;

// Of `labels` in runtime.g.
constexpr uint64_t first_go_release = 18;
constexpr auto go_offsets =
    std::to_array<uint32_t>({360, 360, 360, 344, 344, 352, 352, 344, 352, 352});

Published::Kind kind_of(uint64_t relocation) {
  if (relocation == (WICK_ARM64 ? R_AARCH64_TLSDESC : R_X86_64_TLSDESC))
    return Published::TlsDescriptor;
  if (relocation == (WICK_ARM64 ? R_AARCH64_TLS_DTPMOD : R_X86_64_DTPMOD64))
    return Published::TlsModule;
  return relocation == (WICK_ARM64 ? R_AARCH64_TLS_TPREL : R_X86_64_TPOFF64) ? Published::TlsOffset
                                                                             : Published::None;
}

Published find_relocation(const elf::ElfFile& file, uint32_t symbol) {
  std::map<int64_t, uint64_t> dynamic;
  for (const auto& [tag, value] : elf::dynamic_entries(file)) dynamic[tag] = value;
  for (const auto& [table, size] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto offset = file.offset_of(dynamic[table]);
    const auto bytes =
        offset ? file.read(static_cast<uint64_t>(*offset), dynamic[size], max_relocation_bytes)
               : std::nullopt;
    if (!bytes) continue;
    for (ByteReader reader(*bytes); reader.ok() && !reader.at_end();) {
      const auto entry = reader.read<Elf64_Rela>();
      const Published::Kind kind = kind_of(ELF64_R_TYPE(entry.r_info));
      if (ELF64_R_SYM(entry.r_info) == symbol && kind != Published::None)
        return {kind, from_base(file, entry.r_offset)};
    }
  }
  return {};
}

// A program's own block lies next to the thread pointer.
uint64_t own_offset(const elf::Segment& block, uint64_t variable) {
  const uint64_t alignment = std::max<uint64_t>(block.alignment, 1);
  if (WICK_ARM64) return (16 + alignment - 1) / alignment * alignment + variable;
  return variable - (block.memory_size + (-block.address - block.memory_size) % alignment);
}

}  // namespace

Published find_published(const elf::ElfFile& file, const std::optional<elf::GoBuild>& go) {
  if (const auto release = go ? elf::parse_go_release(go->version) : std::nullopt)
    return {Published::GoLabels, static_cast<uint64_t>(*release)};
  const elf::Segment* block = file.segment(PT_TLS);
  const auto symbol = block != nullptr ? elf::Exports(file).find(record_symbol) : std::nullopt;
  if (!symbol) return {};
  const Published relocated = find_relocation(file, symbol->index);
  if (relocated.kind != Published::None || file.segment(PT_INTERP) == nullptr) return relocated;
  return {Published::OwnTls, own_offset(*block, symbol->address)};
}

Result<wick_context_layout> layout_of(const Published& published, const Memory& memory,
                                      uint64_t base) {
  if (published.kind == Published::GoLabels) {
    // A wrong offset would make labels of whatever is there.
    if (published.value - first_go_release >= go_offsets.size())
      return fail(ErrorKind::Failed, "Wick does not know where Go 1.{} keeps its labels",
                  published.value);
    return make_layout(WICK_CONTEXT_GO,
                       wick_go_labels{go_offsets.at(published.value - first_go_release),
                                      published.value < 24 ? 1U : 0U});
  }
  wick_tls tls{published.value};
  uint64_t slot = base + published.value;
  if (published.kind == Published::TlsOffset) tls = {memory.word(slot)};
  if (published.kind == Published::TlsDescriptor) tls = {slot = memory.word(slot + 8)};
  // A descriptor has an offset if there was room beside the thread, and otherwise a pointer.
  constexpr uint64_t farthest = 1 << 20;
  if (published.kind == Published::TlsModule ||
      (published.kind == Published::TlsDescriptor && slot + farthest > 2 * farthest))
    tls = {memory.word(slot + 8), memory.word(slot)};
  if (tls.offset == 0 && tls.module == 0)
    return fail(ErrorKind::Unavailable, "it is still being loaded");
  return make_layout(WICK_CONTEXT_RECORD, tls);
}

}  // namespace wick::runtime::context
