#include "sampler/generated_rules.hpp"

#include <bpf/bpf.h>

#include "sampler/file_jobs.hpp"

namespace wick::sampler {
namespace {

constexpr uint64_t piece_bytes = 8 << 10;

}  // namespace

wick_rule GeneratedRules::find(const runtime::Memory& memory, const wick_mapping& mapping,
                               uint64_t address) {
  const auto text = memory.read<std::array<__u64, WICK_TEXT_WORDS>>(address);
  const uint64_t offset = address % piece_bytes;
  const unwind::Chunk* table = text ? table_of(memory, mapping, address - offset) : nullptr;
  if (table == nullptr) return {};
  const auto after = std::ranges::upper_bound(table->rows, offset << WICK_CHUNK_BITS | 0xffff);
  const wick_rule rule = table->rules[after[-1] & 0xffff];
  const uint64_t key = wick_generated_key(address, text->data());
  bpf_map_update_elem(map_, &key, &rule, BPF_ANY);
  return rule;
}

const unwind::Chunk* GeneratedRules::table_of(const runtime::Memory& memory,
                                              const wick_mapping& mapping, uint64_t piece) {
  // A function may begin before the piece, or return after it.
  const uint64_t start = std::max<uint64_t>(mapping.start, piece - std::min(piece, piece_bytes));
  const uint64_t size = std::min<uint64_t>(mapping.end, piece + 2 * piece_bytes) - start;
  const auto code = memory.read_bytes(start, size, 3 * piece_bytes);
  if (!code) return nullptr;
  const std::array<uint64_t, 2> key = {piece, hash_text(*code)};
  if (const unwind::Chunk* known = tables_.find(key)) return known;
  const SteadyTime began = steady_now();
  if (began < budget_.ready_at()) return nullptr;
  auto table = reader_.run(generated_chunk_job(*code, start, {piece, piece + piece_bytes}));
  budget_.charge(began, steady_now() - began);
  return table && is_sound(*table) ? &tables_.insert(key, std::move(*table)) : nullptr;
}

}  // namespace wick::sampler
