#include "runtime/v8/isolate.hpp"

#include <algorithm>

#include "runtime/file_facts.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t searched_tls_bytes = 8192;
constexpr uint32_t undefined_type = 131;  // an Oddball

// It begins with the limits of its stack, each of which it has twice.
bool is_isolate(const Heap& heap, uint64_t address) {
  const auto start = heap.memory().read<std::array<uint64_t, 6>>(address);
  const auto is_repeated = [&](uint64_t word) {
    return word >> 32 != 0 && std::ranges::count(*start, word) > 1;
  };
  if (!start || std::ranges::none_of(*start, is_repeated)) return false;
  const wick_v8_spans& spans = heap.metadata().spans;
  const auto type = heap.type_of(heap.memory().word(address + spans.frame));
  return type == undefined_type || type == spans.map_type;
}

}  // namespace

// It loads that field and two of the handle scope, which lies before it.
uint32_t find_context_frame(const elf::ElfFile& file) {
  using Instructions = std::array<uint8_t, 96>;
  const elf::Exports exports(file);
  auto code = read_exported<Instructions>(
      file, exports, "_ZN2v87Isolate38GetContinuationPreservedEmbedderDataV2Ev");
  if (!code)
    code = read_exported<Instructions>(file, exports,
                                       "_ZN2v87Isolate36GetContinuationPreservedEmbedderDataEv");
  uint32_t farthest = 0;
  for (size_t at = 0; code && at + 8 <= code->size(); at += WICK_ARM64 ? 4 : 1) {
    uint64_t word = 0;
    std::memcpy(&word, &code->at(at), sizeof word);
    // ldr xN, [xM, #offset], or mov rN, [rdi + offset]
    const bool is_load =
        WICK_ARM64 ? (word & 0xffc00000) == 0xf9400000 : (word & 0xc7fffb) == 0x878b48;
    const auto offset = static_cast<uint32_t>(WICK_ARM64 ? 8 * (word >> 10 & 0xfff) : word >> 24);
    if (is_load && offset < 1024) farthest = std::max(farthest, offset);
  }
  return farthest;
}

std::optional<uint64_t> find_isolate(const Heap& heap, uint64_t thread_pointer) {
  const Memory::Batch batch(heap.memory());
  for (uint64_t distance = 8; distance <= searched_tls_bytes; distance += 8) {
    const uint64_t offset = WICK_ARM64 ? 8 + distance : -distance;
    const uint64_t address = heap.memory().word(thread_pointer + offset);
    if (address != 0 && address % WICK_PAGE_BYTES == 0 && is_isolate(heap, address)) return offset;
  }
  return std::nullopt;
}

}  // namespace wick::runtime::v8
