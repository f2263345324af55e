#include "sampler/freeze.hpp"

#include <cstring>

#include "sampler/kernel_memory.hpp"
#include "sampler/kernel_version.hpp"
#include "symbolize/kallsyms.hpp"
#include "wick/arch.h"

namespace wick::sampler {
namespace {

constexpr uint64_t max_check_bytes = 8192;

uint32_t word_at(std::span<const uint8_t> code, size_t at) {
  uint32_t word = 0;
  std::memcpy(&word, code.subspan(at, sizeof word).data(), sizeof word);
  return word;
}

// Each operand sought is 32 particular bits, so instructions need not be told apart.
UsercopyCheck read_x86_64(std::span<const uint8_t> code, uint64_t address,
                          const UsercopyLayout& layout) {
  UsercopyCheck check;
  for (size_t at = 1; at + 4 <= code.size(); ++at) {
    const auto operand = static_cast<int32_t>(word_at(code, at));
    const bool is_call = code[at - 1] == 0xe8;
    // After a ModRM byte that asks for 32 bits of displacement, or the SIB byte that r12 needs.
    const bool is_field = code[at - 1] >> 6 == 2 || code[at - 1] == 0x24;
    check.takes_lock |= is_call && address + at + 4 + operand == layout.find_vmap_area;
    check.has_fix |= is_field && std::cmp_equal(operand, layout.pagefault_disabled);
  }
  return check;
}

UsercopyCheck read_arm64(std::span<const uint8_t> code, uint64_t address,
                         const UsercopyLayout& layout) {
  constexpr uint32_t branch_and_link = 0x25;
  constexpr uint32_t load_word = 0x2e5;
  UsercopyCheck check;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    const uint32_t word = word_at(code, at);
    const int32_t distance = static_cast<int32_t>(word << 6) >> 4;
    check.takes_lock |=
        word >> 26 == branch_and_link && address + at + distance == layout.find_vmap_area;
    check.has_fix |=
        word >> 22 == load_word && (word >> 10 & 0xfff) * 4 == layout.pagefault_disabled;
  }
  return check;
}

}  // namespace

bool may_freeze_on_user_reads(std::string_view release, std::string_view version) {
  const KernelVersion running = kernel_version(release, version);
  const auto within = [&](KernelVersion first, KernelVersion fixed) {
    return running >= first && running < fixed;
  };
  return within({5, 19, 0}, {6, 1, 36}) || within({6, 2, 0}, {6, 3, 10});
}

UsercopyCheck read_usercopy_check(std::span<const uint8_t> code, uint64_t address,
                                  const UsercopyLayout& layout) {
  return (layout.is_arm64 ? read_arm64 : read_x86_64)(code, address, layout);
}

Result<bool> kernel_code_can_freeze(uint32_t pagefault_disabled) {
  const auto symbols = TRY(symbolize::Kallsyms::load("/proc/kallsyms"));
  const auto lockers = symbols.functions_called("find_vmap_area");
  if (lockers.size() != 1) return fail(ErrorKind::Failed, "its code is not as Wick expects");
  auto checks = symbols.functions_called("__check_object_size");
  // Modules call it, so it is missing only from a kernel built without hardened usercopy.
  if (checks.empty()) return false;
  for (const char* part : {"check_non_stack_object", "check_heap_object"}) {
    std::ranges::copy(symbols.functions_called(part), std::back_inserter(checks));
  }
  const UsercopyLayout layout{WICK_ARM64 != 0, lockers.front().start, pagefault_disabled};
  bool takes_lock = false;
  for (const auto& [start, end] : checks) {
    const auto code = TRY(read_kernel_memory(start, std::min(end, start + max_check_bytes)));
    const UsercopyCheck check = read_usercopy_check(code, start, layout);
    if (check.has_fix) return false;
    takes_lock |= check.takes_lock;
  }
  if (takes_lock) return true;
  return fail(ErrorKind::Failed, "its code is not as Wick expects");
}

}  // namespace wick::sampler
