#include "unwind/arm64/instruction.hpp"

#include <cstring>

namespace wick::unwind::arm64 {
namespace {

struct Word {
  uint32_t bits;

  bool matches(uint32_t mask, uint32_t pattern) const { return (bits & mask) == pattern; }
  bool bit(int at) const { return (bits >> at & 1) != 0; }
  int64_t field(int at, int width) const { return bits >> at & ((1U << width) - 1); }
  int64_t signed_field(int at, int width) const {
    return field(at, width) - (bit(at + width - 1) ? int64_t{1} << width : 0);
  }
  // Number 31 is the stack pointer in some places, and zero in the others.
  uint8_t register_or_sp(int at) const { return static_cast<uint8_t>(field(at, 5)); }
  uint8_t register_or_zero(int at) const {
    return register_or_sp(at) == sp ? no_register : register_or_sp(at);
  }
};

uint32_t mask_of(uint8_t number) {
  return number < general_registers ? 1U << number : 0;
}

Instruction writing(uint8_t number) {
  return {.written = mask_of(number)};
}

Instruction assigning(Operation operation, uint8_t first, int64_t value, uint8_t base = no_register,
                      uint8_t second = no_register) {
  return {value, 0, mask_of(first), operation, first, second, base};
}

int64_t displaced(elf::Address address, int64_t distance) {
  return static_cast<int64_t>(address + static_cast<uint64_t>(distance));
}

Instruction decode_with_constant(Word word, elf::Address address) {
  const uint8_t result = word.register_or_zero(0);
  if (word.matches(0x9f000000, 0x90000000)) {
    const int64_t pages = word.signed_field(5, 19) * 4 + word.field(29, 2);
    return assigning(Operation::PageAddress, result, displaced(address & ~0xfffULL, pages * 4096));
  }
  if (word.matches(0xbf800000, 0x91000000)) {
    const int64_t amount = word.field(10, 12) << (word.bit(22) ? 12 : 0);
    return assigning(Operation::Add, word.register_or_sp(0), word.bit(30) ? -amount : amount,
                     word.register_or_sp(5));
  }
  // movz and movk, in the lower half of a register.
  if (word.matches(0x5fc00000, 0x52800000)) {
    return assigning(word.bit(29) ? Operation::InsertBits : Operation::SetConstant, result,
                     word.field(5, 16) << (word.bit(21) ? 16 : 0));
  }
  const bool may_write_sp = word.matches(0x3f000000, 0x11000000) ||
                            (word.matches(0x1f800000, 0x12000000) && word.field(29, 2) != 3);
  return writing(may_write_sp ? word.register_or_sp(0) : result);
}

Instruction decode_with_registers(Word word) {
  const uint8_t result = word.register_or_zero(0);
  const uint8_t operand = word.register_or_zero(16);
  if (word.matches(0xffe0ffe0, 0xaa0003e0)) {
    if (operand == no_register) return assigning(Operation::SetConstant, result, 0);
    return assigning(Operation::Add, result, 0, operand);
  }
  if (word.matches(0xffe0ffff, 0xeb2063ff)) {
    return assigning(Operation::CompareSp, no_register, 0, sp, operand);
  }
  if (word.matches(0xbfe0fc00, 0x8b206000)) {
    return assigning(Operation::AddRegister, word.register_or_sp(0), word.bit(30) ? -1 : 1,
                     word.register_or_sp(5), operand);
  }
  if (word.matches(0x3fe00000, 0x0b200000)) return writing(word.register_or_sp(0));
  return word.matches(0x1fe00000, 0x1a400000) ? Instruction{} : writing(result);  // ccmp
}

Instruction decode_control(Word word, elf::Address address) {
  const auto to = [&](Operation operation, int at, int width) {
    return assigning(operation, operation == Operation::Call ? lr : no_register,
                     displaced(address, word.signed_field(at, width) * 4));
  };
  if (word.matches(0xfc000000, 0x94000000)) return to(Operation::Call, 0, 26);
  if (word.matches(0xfc000000, 0x14000000)) return to(Operation::Jump, 0, 26);
  if (word.matches(0xff000000, 0x54000000)) return to(Operation::Branch, 5, 19);
  if (word.matches(0x7c000000, 0x34000000)) return to(Operation::Branch, 5, word.bit(25) ? 14 : 19);
  if (word.matches(0xfe9f0000, 0xd61f0000)) {
    const uint8_t through = word.register_or_sp(5);
    // retaa and retab name no register.
    if (word.bit(22)) return {.operation = Operation::Return, .base = word.bit(11) ? lr : through};
    if (word.bit(21)) return assigning(Operation::Call, lr, 0, through);
    return {.operation = Operation::Jump, .base = through};
  }
  if (word.matches(0xffe0001f, 0xd4000001)) return assigning(Operation::Syscall, 0, 0);
  if (word.matches(0xffffffbf, 0xd503233f)) return {.operation = Operation::SignLink};
  if (word.matches(0xfffff01f, 0xd503201f)) return {.operation = Operation::Nop};
  if (!word.matches(0xffc00000, 0xd5000000)) return {.operation = Operation::Trap};
  return word.bit(21) ? writing(word.register_or_zero(0)) : Instruction{};  // mrs
}

// `indexing` is 1 for after the access and 3 for before it.
Instruction transfer(Word word, bool loads, bool whole, uint8_t second, int64_t offset,
                     int64_t indexing) {
  const bool general = !word.bit(26);
  const uint8_t first = word.register_or_zero(0);
  Instruction one{.value = indexing == 1 ? 0 : offset,
                  .step = static_cast<int32_t>(indexing % 2 == 1 ? offset : 0),
                  .written = loads && general ? mask_of(first) | mask_of(second) : 0,
                  .operation = loads ? Operation::Load : Operation::Store,
                  .first = general && whole ? first : no_register,
                  .second = general && whole ? second : no_register,
                  .base = word.register_or_sp(5)};
  if (one.step != 0) one.written |= mask_of(one.base);
  return one;
}

Instruction decode_memory(Word word) {
  const int64_t size = word.field(30, 2);
  const bool general = !word.bit(26);
  if (word.matches(0x3a000000, 0x28000000)) {
    const int64_t scale = general ? (size == 2 ? 8 : 4) : 4 << size;
    return transfer(word, word.bit(22), size == 2, word.register_or_zero(10),
                    word.signed_field(15, 7) * scale, word.field(23, 2));
  }
  const bool loads = word.field(22, 2) != 0;
  if (word.matches(0xfcc00000, 0xf8800000) && !word.bit(21)) return {};  // prfm
  if (word.matches(0x3b000000, 0x39000000)) {
    return transfer(word, loads, size == 3, no_register, word.field(10, 12) << size, 0);
  }
  if (word.matches(0x3b200000, 0x38000000)) {
    return transfer(word, loads, size == 3, no_register, word.signed_field(12, 9),
                    word.field(10, 2));
  }
  // Vectors, which may step their base.
  if (!general)
    return writing(word.matches(0xbe800000, 0x0c800000) ? word.register_or_sp(5) : no_register);
  if (word.matches(0x3be00c00, 0x38200800)) return {};  // a store at a register's offset
  if (word.matches(0x3f000000, 0x08000000)) {           // exclusive or ordered
    const uint32_t loaded = mask_of(word.register_or_zero(0)) | mask_of(word.register_or_zero(10));
    return {.written = mask_of(word.register_or_zero(16)) | (word.bit(22) ? loaded : 0)};
  }
  if (word.matches(0xff200400, 0xd9200400)) return writing(word.register_or_sp(5));  // memory tags
  return writing(word.register_or_zero(0));
}

Instruction decode_vector(Word word) {
  const bool converts =
      word.matches(0x5f20fc00, 0x1e200000) || word.matches(0x5f200000, 0x1e000000);
  const int64_t kind = word.field(16, 3);
  const bool to_general =
      (converts && kind != 2 && kind != 3 && kind != 7) || word.matches(0xbfe0ec00, 0x0e002c00);
  return to_general ? writing(word.register_or_zero(0)) : Instruction{};
}

// A few of SVE's instructions compute with the length of a vector, which is not in the file.
Instruction decode_scalable(Word word) {
  if (word.matches(0xffa0f000, 0x04205000)) return writing(word.register_or_sp(0));
  const bool counts = word.matches(0xff20e000, 0x0420e000) || word.matches(0xfffff000, 0x04bf5000);
  return counts ? writing(word.register_or_zero(0)) : Instruction{};
}

}  // namespace

uint32_t word_at(const Code& code, elf::Address address) {
  const auto bytes = code.from(address);
  uint32_t word = 0;
  if (bytes.size() >= sizeof word) std::memcpy(&word, bytes.data(), sizeof word);
  return word;
}

bool is_unallocated(uint32_t bits) {
  const Word word{bits};
  return word.matches(0x1a000000, 0x02000000) || (word.matches(0x9e000000, 0) && bits >> 16 != 0);
}

Instruction decode(uint32_t bits, elf::Address address) {
  const Word word{bits};
  if (word.matches(0x1c000000, 0x10000000)) return decode_with_constant(word, address);
  if (word.matches(0x1c000000, 0x14000000)) return decode_control(word, address);
  if (word.matches(0x0a000000, 0x08000000)) return decode_memory(word);
  if (word.matches(0x0e000000, 0x0a000000)) return decode_with_registers(word);
  if (word.matches(0x0e000000, 0x0e000000)) return decode_vector(word);
  if (word.matches(0x1e000000, 0x04000000)) return decode_scalable(word);
  const bool is_matrix = word.matches(0x9e000000, 0x80000000);
  return {.operation = is_matrix ? Operation::Other : Operation::Trap};
}

}  // namespace wick::unwind::arm64
