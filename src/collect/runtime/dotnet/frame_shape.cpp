#include "runtime/dotnet/frame_shape.hpp"

#include "unwind/x86_64/instruction.hpp"

namespace wick::runtime::dotnet {
namespace {

namespace x86 = unwind::x86_64;
using x86::Operation;

using CodeBytes = std::array<uint8_t, 64>;

bool moves_stack(const x86::Instruction& one) {
  return one.operation == Operation::Add && one.first.is(x86::rsp) && one.second.is_constant();
}

// vzeroupper
bool clears_vectors(const unwind::Code& code, const x86::Instruction& one) {
  return one.length == 3 && code.from(one.address)[2] == 0x77;
}

FrameShape after_prologue(const unwind::Code& code, uint64_t address) {
  FrameShape shape;
  for (auto one = x86::decode(code, code.address); one && one->address < address;
       one = x86::decode(code, one->next())) {
    if (one->operation == Operation::Push) {
      shape.bytes += 8;
    } else if (moves_stack(*one) && one->second.value < 0) {
      shape.bytes -= static_cast<uint32_t>(one->second.value);
    } else if (one->address == code.address && one->second.is_at(x86::rbp)) {
      return {0, true, true};
    } else if (!clears_vectors(code, *one)) {
      break;
    }
    // It pushes that first, and sets it once it has made room.
    if (one->address == code.address && one->first.is(x86::rbp)) shape.has_frame_pointer = true;
  }
  return shape;
}

bool has_set_frame_pointer(const unwind::Code& code, uint64_t address) {
  auto one = x86::decode(code, code.address);
  while (one && one->address < address && !one->writes(x86::rbp))
    one = x86::decode(code, one->next());
  return !one || one->address < address;
}

// Nothing unless all that is left to do is to return. `code` begins a byte before the address.
std::optional<uint32_t> bytes_to_return(const unwind::Code& code, bool has_frame_pointer) {
  constexpr uint8_t pop_rbp = 0x5d;
  uint32_t bytes = 0;
  for (auto one = x86::decode(code, code.address + 1); one; one = x86::decode(code, one->next())) {
    if (one->operation == Operation::Return) return bytes;
    if (one->operation == Operation::Jump) {
      // A call that comes last.
      const bool has_left = has_frame_pointer
                                ? code.bytes[0] == pop_rbp && !one->first.is_constant()
                                : bytes != 0 || one->first.kind == x86::Operand::Kind::Global;
      return has_left ? std::optional(bytes) : std::nullopt;
    }
    if (one->operation == Operation::Pop && !one->first.is(x86::rbp)) {
      bytes += 8;
    } else if (moves_stack(*one) && one->second.value > 0) {
      bytes += static_cast<uint32_t>(one->second.value);
    } else if (!clears_vectors(code, *one)) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace

FrameShape shape_at(const Memory& memory, uint64_t start, uint64_t address, bool is_interrupted) {
  const CodeBytes first = memory.read<CodeBytes>(start).value_or(CodeBytes());
  FrameShape shape = after_prologue({start, first}, address);
  if (!is_interrupted) return shape;
  const CodeBytes next = memory.read<CodeBytes>(address - 1).value_or(CodeBytes());
  if (const auto bytes = bytes_to_return({address - 1, next}, shape.has_frame_pointer))
    return {*bytes};
  shape.has_frame_pointer &= has_set_frame_pointer({start, first}, address);
  return shape;
}

}  // namespace wick::runtime::dotnet
