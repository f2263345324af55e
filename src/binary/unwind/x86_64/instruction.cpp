#include "unwind/x86_64/instruction.hpp"

#include <Zydis/Zydis.h>

#include <array>

namespace wick::unwind::x86_64 {
namespace {

uint8_t dwarf_number(ZydisRegister name) {
  constexpr std::array<uint8_t, 16> numbers{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
  if (name < ZYDIS_REGISTER_AL || name > ZYDIS_REGISTER_R15) return no_register;
  if (name < ZYDIS_REGISTER_RAX) {
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  }
  return numbers[name - ZYDIS_REGISTER_RAX];
}

Operation operation_of(const ZydisDecodedInstruction& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
      return Operation::Nop;
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
      return decoded.operand_width == 64 ? Operation::Push : Operation::Other;
    case ZYDIS_MNEMONIC_POP:
    case ZYDIS_MNEMONIC_POPFQ:
      return decoded.operand_width == 64 ? Operation::Pop : Operation::Other;
    case ZYDIS_MNEMONIC_MOV:
      return Operation::Move;
    case ZYDIS_MNEMONIC_LEA:
      return Operation::LoadAddress;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
      return Operation::Add;
    case ZYDIS_MNEMONIC_XOR:
      return Operation::Xor;
    case ZYDIS_MNEMONIC_CMP:
      return Operation::Compare;
    case ZYDIS_MNEMONIC_LEAVE:
      return Operation::Leave;
    case ZYDIS_MNEMONIC_SYSCALL:
      return Operation::Syscall;
    case ZYDIS_MNEMONIC_CALL:
      return Operation::Call;
    case ZYDIS_MNEMONIC_JMP:
      return Operation::Jump;
    case ZYDIS_MNEMONIC_RET:
      return Operation::Return;
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
      return Operation::Trap;
    default:
      return decoded.meta.category == ZYDIS_CATEGORY_COND_BR ? Operation::Branch : Operation::Other;
  }
}

Operand operand_of(const ZydisDecodedOperand& operand, elf::Address next) {
  using Kind = Operand::Kind;
  const bool wide = operand.size == 64;
  const auto absolute = [next](int64_t distance) { return static_cast<int64_t>(next + distance); };
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const uint8_t number = dwarf_number(operand.reg.value);
    return {0, number == no_register ? Kind::Other : Kind::Register, number, wide};
  }
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    const int64_t value = operand.imm.value.s;
    return {operand.imm.is_relative ? absolute(value) : value, Kind::Constant};
  }
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return {};
  if (operand.mem.index != ZYDIS_REGISTER_NONE) return {operand.mem.disp.value, Kind::Indexed};
  if (operand.mem.base == ZYDIS_REGISTER_RIP) {
    const bool is_address = operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    return {absolute(operand.mem.disp.value), is_address ? Kind::Constant : Kind::Global};
  }
  if (operand.mem.base < ZYDIS_REGISTER_RAX || operand.mem.base > ZYDIS_REGISTER_R15) return {};
  return {operand.mem.disp.value, Kind::Memory, dwarf_number(operand.mem.base), wide};
}

}  // namespace

std::optional<Instruction> decode(const Code& code, elf::Address address) {
  const auto bytes = code.from(address);
  ZydisDecoder decoder;
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data(), bytes.size(),
                                                &decoded))) {
    return std::nullopt;
  }
  Instruction result{
      .address = address, .length = decoded.length, .operation = operation_of(decoded)};
  if (result.operation == Operation::Nop || result.operation == Operation::Trap) return result;
  if ((decoded.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0 ||
      decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
      ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands.data(),
                                             decoded.operand_count))) {
    return std::nullopt;
  }
  for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
    const uint8_t number = dwarf_number(operand.reg.value);
    if (number != no_register) result.written |= 1U << number;
  }
  if (decoded.operand_count_visible > 0) result.first = operand_of(operands[0], result.next());
  if (decoded.operand_count_visible > 1) result.second = operand_of(operands[1], result.next());
  if (decoded.mnemonic == ZYDIS_MNEMONIC_SUB && result.second.is_constant()) {
    result.second.value = -result.second.value;
  }
  return result;
}

}  // namespace wick::unwind::x86_64
