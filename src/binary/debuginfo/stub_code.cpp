#include "debuginfo/stub_code.hpp"

#include <elf.h>

#include <array>
#include <cstring>
#include <string_view>

#include "base/byte_reader.hpp"
#include "base/files.hpp"

namespace wick::debuginfo {
namespace {

class X86Stub {
 public:
  X86Stub(const elf::ElfFile& file, elf::Address address) : start_(address) {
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

// With a landing pad before it and an authentication in it.
constexpr uint64_t max_arm64_stub_instructions = 6;

// 0 outside the file.
uint32_t arm64_instruction(const elf::ElfFile& file, elf::Address address) {
  std::array<uint8_t, 4> bytes{};
  if (const auto offset = file.offset_of(address)) {
    read_at(file.fd(), static_cast<uint64_t>(*offset), bytes);
  }
  return ByteReader(bytes).read<uint32_t>();
}

elf::Address past_landing_pad(const elf::ElfFile& file, elf::Address address) {
  return arm64_instruction(file, address) == 0xd503245f ? address + 4 : address;  // bti c
}

// adrp x16, PAGE; ldr x17, [x16, #OFFSET]; add x16, x16, #OFFSET; br x17
std::optional<elf::Address> arm64_slot(const elf::ElfFile& file, elf::Address address) {
  elf::Address start = past_landing_pad(file, address & ~elf::Address{3});
  for (uint64_t count = 0; count < max_arm64_stub_instructions; ++count, start -= 4) {
    const uint32_t page = arm64_instruction(file, start);
    if (count > 0 && page == 0xd61f0220) break;  // the end of the stub before
    if ((page & 0x9f00001f) != 0x90000010) continue;
    const uint32_t load = arm64_instruction(file, start + 4);
    if ((load & 0xffc003ff) != 0xf9400211) break;
    const int64_t pages = int64_t{static_cast<int32_t>(page << 8) >> 13} * 4 + (page >> 29 & 3);
    return (start & ~elf::Address{0xfff}) + static_cast<uint64_t>(pages * 4096) +
           (load >> 10 & 0xfff) * 8;
  }
  return std::nullopt;
}

}  // namespace

std::optional<elf::Address> slot_of_stub(const elf::ElfFile& file, elf::Address table,
                                         elf::Address address) {
  if (file.machine() == EM_AARCH64) return arm64_slot(file, address);
  const uint64_t inside = address - table;
  // Stubs take 8 or 16 bytes.
  const auto slot = X86Stub(file, address - inside % 8).jump_slot();
  return slot ? slot : X86Stub(file, address - inside % 16).jump_slot();
}

std::optional<elf::Address> target_of_jump(const elf::ElfFile& file, elf::Address address) {
  if (file.machine() != EM_AARCH64) return X86Stub(file, address).jump_target();
  address = past_landing_pad(file, address);
  const uint32_t jump = arm64_instruction(file, address);
  if (jump >> 26 != 5) return std::nullopt;
  return address + static_cast<uint64_t>(int64_t{static_cast<int32_t>(jump << 6) >> 4});
}

}  // namespace wick::debuginfo
