#include "unwind/x86_64/code_patterns.hpp"

#include <array>
#include <string_view>

namespace wick::unwind::x86_64 {
namespace {

using namespace std::string_view_literals;

struct Trampoline {
  std::string_view bytes;
  uint8_t kind;
  char rarest;  // looking for this byte is ten times as fast as memmem
};

constexpr std::array trampolines{
    // mov $15,%rax; syscall
    Trampoline{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv, WICK_RULE_SIGNAL, '\x05'},
    // mov $15,%eax; syscall
    Trampoline{"\xb8\x0f\0\0\0\x0f\x05"sv, WICK_RULE_SIGNAL, '\x05'},
    // glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi or pop %rdi; test %rdi,%rdi
    Trampoline{"\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"sv, WICK_RULE_ROOT, '\xdc'},
    Trampoline{"\x48\x89\xdc\x5f\x48\x85\xff"sv, WICK_RULE_ROOT, '\xdc'},
};

size_t nop_length(std::span<const uint8_t> bytes) {
  constexpr size_t max_prefixes = 7;
  size_t at = 0;
  while (at < std::min(bytes.size(), max_prefixes) && (bytes[at] == 0x66 || bytes[at] == 0x2e))
    ++at;
  if (at < bytes.size() && bytes[at] == 0x90) return at + 1;
  if (at + 3 > bytes.size() || bytes[at] != 0x0f || bytes[at + 1] != 0x1f) return 0;
  const uint8_t modrm = bytes[at + 2];
  const size_t displacement = std::array{0, 1, 4, 0}[modrm >> 6];
  const size_t length = at + 3 + ((modrm & 7) == 4 ? 1 : 0) + displacement;
  return length <= bytes.size() ? length : 0;
}

}  // namespace

size_t padding_length(std::span<const uint8_t> bytes) {
  size_t at = 0;
  while (at < bytes.size()) {
    const size_t length = bytes[at] == 0xcc || bytes[at] == 0 ? 1 : nop_length(bytes.subspan(at));
    if (length == 0) break;
    at += length;
  }
  return at;
}

void add_trampoline_rules(const Code& code, RuleMap& rule_map) {
  const std::string_view text(reinterpret_cast<const char*>(code.bytes.data()), code.bytes.size());
  for (const auto& [pattern, kind, rarest] : trampolines) {
    const size_t lead = pattern.find(rarest);
    for (size_t at = text.find(rarest, lead); at != text.npos; at = text.find(rarest, at + 1)) {
      if (!text.substr(at - lead).starts_with(pattern)) continue;
      const elf::Address start = code.address + (at - lead);
      // A thread inside rt_sigreturn has the address after the system call as its pc.
      const elf::Address end = start + pattern.size();
      const bool padded =
          kind == WICK_RULE_SIGNAL && padding_length(code.within({end, end + 16}).bytes) > 0;
      rule_map.set({start - 1, end + (padded ? 1 : 0)}, {.kind = kind});
    }
  }
}

}  // namespace wick::unwind::x86_64
