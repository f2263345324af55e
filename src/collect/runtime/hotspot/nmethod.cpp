#include "runtime/hotspot/nmethod.hpp"

#include <algorithm>
#include <utility>

#include "runtime/hotspot/compressed.hpp"
#include "runtime/hotspot/machine_code.hpp"

namespace wick::runtime::hotspot {
namespace {

// Fewer than this many PcDescs are read at once rather than searched.
constexpr uint64_t pc_descs_per_read = 256;

// A loop's safepoint poll is recorded where it starts, and its time shows where it ends.
constexpr int64_t loop_end_bytes = 24;

constexpr uint8_t optimised_tier = 4;

// The first and last of an nmethod's have no scope.
struct PcDesc {
  int64_t offset = -1;
  uint32_t scope = 0;
};

}  // namespace

std::optional<Nmethod> Nmethod::read(const Memory& memory, const Vm& vm, uint64_t address,
                                     uint32_t compile_id) {
  const wick_hotspot_layout& layout = vm.layout;
  auto block = memory.read_bytes(address - layout.heap_block_bytes,
                                 layout.heap_block_bytes + layout.nmethod_bytes, max_struct_bytes);
  if (!block || field_of<uint8_t>(*block, vm.fields.heap_block_used) != 1) return std::nullopt;
  Nmethod code(memory, vm, address, compile_id, std::move(*block));
  // Code whose class was unloaded loses its method before it is freed.
  if (code.field<uint16_t>(layout.blob_header_size) != layout.nmethod_bytes ||
      code.field<uint32_t>(layout.nmethod_compile_id) != compile_id || code.method() == 0) {
    return std::nullopt;
  }
  return code;
}

bool Nmethod::is_in_prologue(uint32_t offset) const {
  return offset < code_offset() + field<int16_t>(vm_->layout.blob_frame_complete);
}

std::optional<uint32_t> Nmethod::find_scope(uint32_t offset) const {
  const Fields& fields = vm_->fields;
  const uint64_t stride = fields.pc_desc_bytes;
  const auto begin = field<uint32_t>(fields.nmethod_pcs);
  const auto end = field<uint32_t>(fields.nmethod_pcs_end);
  // A native method's wrapper has none.
  if (end <= begin || stride == 0) return 0;
  const uint64_t table = scopes_base() + begin;
  const auto wanted = static_cast<int64_t>(offset - code_offset());

  uint64_t low = 0;
  uint64_t high = (end - begin) / stride;
  while (high - low > pc_descs_per_read) {
    const uint64_t middle = (low + high) / 2;
    const auto found = memory_->read<int32_t>(table + middle * stride + fields.pc_desc_offset);
    if (!found) return std::nullopt;
    if (*found < wanted) {
      low = middle;
    } else {
      high = middle + 1;
    }
  }
  const auto descs =
      memory_->read_bytes(table + low * stride, (high - low) * stride, pc_descs_per_read * stride);
  if (!descs) return std::nullopt;
  PcDesc previous;
  PcDesc next;
  for (size_t at = 0; at < descs->size(); at += stride) {
    next = {field_of<int32_t>(*descs, at + fields.pc_desc_offset),
            field_of<uint32_t>(*descs, at + fields.pc_desc_scope)};
    if (next.offset >= wanted) break;
    previous = std::exchange(next, {});
  }
  const int64_t distance = wanted - previous.offset;
  if (next.offset == wanted) return next.scope;
  if (previous.scope != 0 && distance <= poll_bytes(vm_->layout)) return previous.scope;
  // Whole loops of other inlined methods may lie between two records.
  if (!vm_->records_loops && field<uint8_t>(fields.nmethod_tier) == optimised_tier)
    return shared_scope(previous.scope, next.scope);
  if (previous.scope == 0 || next.scope != 0 || distance > loop_end_bytes) return next.scope;
  // Just past the last record the line is known, but not whether an inlined method has returned.
  const auto chain = chain_to(previous.scope);
  return chain.empty() ? std::nullopt : std::optional(chain.front().offset);
}

uint32_t Nmethod::shared_scope(uint32_t previous, uint32_t next) const {
  const auto before = chain_to(previous);
  const auto after = chain_to(next);
  uint32_t shared = 0;
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
    if (before[i].method != after[i].method) break;
    shared = after[i].offset;
    if (before[i].bci != after[i].bci) break;
  }
  return shared;
}

std::vector<Scope> Nmethod::chain_to(uint32_t offset) const {
  std::vector<Scope> chain;
  for (; offset != 0; offset = chain.back().caller) {
    const auto found = scope(offset);
    if (!found || chain.size() == max_inlining_depth) return {};
    chain.push_back(*found);
  }
  std::ranges::reverse(chain);
  return chain;
}

// A scope starts with its caller's offset, its method's index from 1, and its bci plus 1.
std::optional<Scope> Nmethod::scope(uint32_t offset) const {
  const Fields& fields = vm_->fields;
  const uint64_t scopes = fields.nmethod_format == NmethodFormat::Pointed
                              ? field<uint64_t>(fields.nmethod_scopes)
                              : scopes_base() + field<uint32_t>(fields.nmethod_scopes);
  const auto bytes = memory_->read_bytes(scopes + offset, 3 * max_number_bytes, max_struct_bytes);
  if (!bytes) return std::nullopt;
  ByteReader reader(*bytes);
  const uint32_t caller = read_number(reader, fields.numbers_skip_zero);
  const uint32_t index = read_number(reader, fields.numbers_skip_zero);
  const uint32_t bci = read_number(reader, fields.numbers_skip_zero);
  // A caller is written before its callees, so every chain ends.
  if (!reader.ok() || index == 0 || caller >= offset) return std::nullopt;
  const auto method = memory_->read<uint64_t>(metadata() + (index - 1) * sizeof(uint64_t));
  if (!method) return std::nullopt;
  return Scope{offset, caller, *method, bci == 0 ? 0 : bci - 1};
}

uint64_t Nmethod::code_offset() const {
  const uint16_t at = vm_->layout.blob_code;
  return vm_->layout.code_is_offset != 0 ? field<uint32_t>(at) : field<uint64_t>(at) - address_;
}

uint64_t Nmethod::scopes_base() const {
  const Fields& fields = vm_->fields;
  return fields.nmethod_format <= NmethodFormat::Pointed
             ? address_
             : field<uint64_t>(fields.nmethod_scopes_base);
}

uint64_t Nmethod::metadata() const {
  const uint16_t base = vm_->fields.nmethod_metadata_base;
  const uint16_t offset = vm_->fields.nmethod_metadata;
  switch (vm_->fields.nmethod_format) {
    case NmethodFormat::Inline:
    case NmethodFormat::Pointed:
      return address_ + field<uint32_t>(offset);
    case NmethodFormat::Immutable:
      return address_ + field<uint32_t>(base) + field<uint16_t>(offset);
    case NmethodFormat::Mutable:
      return field<uint64_t>(base) + field<uint32_t>(offset);
  }
  return 0;
}

}  // namespace wick::runtime::hotspot
