#include "unwind/references.hpp"

#include <elf.h>

#include <map>

#include "unwind/arm64/instruction.hpp"
#include "unwind/x86_64/instruction.hpp"

namespace wick::unwind {
namespace {

// Follows the registers that hold a fixed address, straight through the code.
class Sweep {
 public:
  explicit Sweep(Range function) : function_(function) {}

  std::optional<elf::Address> address_in(uint8_t number, int64_t offset) const {
    const auto known = addresses_.find(number);
    return known == addresses_.end() ? std::nullopt : std::optional(known->second + offset);
  }

  void load(uint8_t base, int64_t offset) {
    const auto address = address_in(base, offset);
    address ? found.variables.push_back(*address) : found.fields.push_back(offset);
  }

  void go_to(elf::Address target) {
    if (!function_.contains(target)) found.callees.push_back(target);
  }

  void write(uint32_t registers, uint8_t first, std::optional<elf::Address> address) {
    std::erase_if(addresses_, [=](auto each) { return (registers >> each.first % 32 & 1) != 0; });
    if (address) addresses_[first] = *address;
  }

  References found;

 private:
  Range function_;
  std::map<uint8_t, elf::Address> addresses_;
};

void sweep_x86_64(const Code& code, Sweep& sweep) {
  using enum x86_64::Operation;
  using Kind = x86_64::Operand::Kind;
  for (auto one = x86_64::decode(code, code.address); one;
       one = x86_64::decode(code, one->next())) {
    const auto& [first, second] = std::pair(one->first, one->second);
    if (one->operation == Call || one->operation == Jump) {
      if (first.is_constant()) sweep.go_to(first.value);
      if (one->operation == Jump && !first.is_constant())
        sweep.found.indirect_jumps.push_back(one->address);
    } else if (one->operation != LoadAddress && second.kind == Kind::Global) {
      sweep.found.variables.push_back(second.value);
    } else if (one->operation != LoadAddress &&
               (second.kind == Kind::Indexed || second.kind == Kind::Memory) &&
               second.base != x86_64::rsp) {
      sweep.load(second.base, second.value);
    }
    const bool sets_address = one->operation == LoadAddress && second.is_constant();
    sweep.write(one->written, first.base,
                sets_address ? std::optional<elf::Address>(second.value) : std::nullopt);
  }
}

void sweep_arm64(const Code& code, Sweep& sweep) {
  using enum arm64::Operation;
  for (elf::Address at = code.address; code.range().contains(at); at += arm64::instruction_bytes) {
    const arm64::Instruction one = arm64::decode(code, at);
    std::optional<elf::Address> address;
    if (one.operation == PageAddress) address = one.target();
    if (one.operation == Add) address = sweep.address_in(one.base, one.value);
    if (one.operation == Load && one.base != arm64::sp) sweep.load(one.base, one.value);
    if ((one.operation == Call || one.operation == Jump) && one.is_direct())
      sweep.go_to(one.target());
    if (one.operation == Jump && !one.is_direct()) sweep.found.indirect_jumps.push_back(at);
    sweep.write(one.written, one.first, address);
  }
}

}  // namespace

References find_references(uint16_t machine, const Code& function) {
  Sweep sweep(function.range());
  (machine == EM_AARCH64 ? sweep_arm64 : sweep_x86_64)(function, sweep);
  return std::move(sweep.found);
}

}  // namespace wick::unwind
