#include "runtime/file_facts.hpp"

#include <elf.h>

#include <algorithm>

#include "base/byte_reader.hpp"
#include "elf/eh_frame.hpp"

namespace wick::runtime {
namespace {

constexpr uint64_t max_loop_bytes = 1 << 20;
constexpr int max_cold_candidates = 256;

// How far the long jump at `at` leads from there. x86-64 is not decoded, so a few are imagined.
std::optional<int64_t> jump_distance(uint16_t machine, std::span<const uint8_t> code, size_t at) {
  if (machine == EM_AARCH64) {
    const auto word = at % 4 == 0 ? ByteReader(code.subspan(at)).read<uint32_t>() : 0;
    if (word >> 26 != 5) return std::nullopt;
    return static_cast<int32_t>(word << 6) >> 4;
  }
  if (code[at] != 0xe9 && (code[at - 1] != 0x0f || (code[at] & 0xf0) != 0x80)) return std::nullopt;
  return int64_t{5} + ByteReader(code.subspan(at + 1)).read<int32_t>();
}

// Where the function's long jumps lead outside it.
std::vector<elf::Address> find_exits(const elf::ElfFile& file, const elf::Export& function) {
  const wick_span span = span_of(file, function);
  const auto code = file.read(span.start, span.size, max_loop_bytes);
  std::vector<elf::Address> targets;
  for (size_t at = 1; code && at + 5 <= code->size(); ++at) {
    const auto distance = jump_distance(file.machine(), *code, at);
    if (!distance) continue;
    const elf::Address target = function.address + at + *distance;
    if (target - function.address >= function.size && file.offset_of(target)) {
      targets.push_back(target);
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

}  // namespace

wick_span span_of(const elf::ElfFile& file, const elf::Export& function) {
  const auto offset = file.offset_of(function.address);
  if (!offset) return {};
  return {static_cast<uint32_t>(*offset), static_cast<uint32_t>(function.size)};
}

// A stripped file has no name for the cold part, but no other function is entered in many places.
wick_span find_cold_part(const elf::ElfFile& file, const elf::Export& function) {
  const std::vector<elf::Address> exits = find_exits(file, function);
  elf::EhFrame functions(file);
  wick_span cold{};
  ptrdiff_t most_entries = 2;
  auto next = exits.begin();
  for (int tried = 0; next != exits.end() && tried < max_cold_candidates; ++tried) {
    const auto first = next++;
    functions.for_each(*first, *first + 1, [&](const elf::Fde& candidate) {
      next = std::lower_bound(next, exits.end(), candidate.end);
      if (next - first <= most_entries) return;
      most_entries = next - first;
      cold = span_of(file, {candidate.start, candidate.end - candidate.start});
    });
  }
  return cold;
}

// BOLT adds a segment of code to those that the linker made.
wick_span find_text(const elf::ElfFile& file) {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
    start = std::min<uint64_t>(start, from_base(file, segment.address));
    end = std::max<uint64_t>(end, from_base(file, segment.address) + segment.file_size);
  }
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)};
}

wick_span find_data(const elf::ElfFile& file) {
  wick_span largest{};
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_W) == 0) continue;
    const wick_span span = {static_cast<uint32_t>(from_base(file, segment.address)),
                            static_cast<uint32_t>(segment.memory_size)};
    if (span.size > largest.size) largest = span;
  }
  return largest;
}

unwind::References references_of(const elf::ElfFile& file, std::optional<elf::Export> function) {
  if (!function) return {};
  const wick_span span = span_of(file, *function);
  const auto code = file.read(span.start, span.size, max_loop_bytes);
  return code ? unwind::find_references(file.machine(), {function->address, *code})
              : unwind::References();
}

}  // namespace wick::runtime
