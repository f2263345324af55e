#include "oracle.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <stdexcept>

namespace wick::test {
namespace {

using unwind::x86_64::rbp;
using unwind::x86_64::rbx;
using unwind::x86_64::rsp;
using Value = std::optional<uint64_t>;

constexpr int return_column = 16;

uint64_t register_value(uint64_t number) {
  return (number + 1) << 32;
}

uint64_t load(uint64_t address) {
  return address * 0x9e3779b97f4a7c15 >> 8;
}

Value binary_operation(uint8_t atom, uint64_t left, uint64_t right) {
  if (atom == DW_OP_plus) return left + right;
  if (atom == DW_OP_mul) return left * right;
  if (atom == DW_OP_and) return left & right;
  if (atom == DW_OP_shl) return left << right;
  return atom == DW_OP_ge ? Value(left >= right) : std::nullopt;
}

Value evaluate(std::span<const Dwarf_Op> operations, uint64_t pc, uint64_t cfa) {
  std::vector<uint64_t> stack;
  for (const auto& [atom, number, number2, offset] : operations) {
    if (atom == DW_OP_call_frame_cfa) {
      stack.push_back(cfa);
    } else if (atom == DW_OP_bregx) {
      stack.push_back(register_value(number) + number2);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg16) {
      stack.push_back((atom == DW_OP_breg16 ? pc : register_value(atom - DW_OP_breg0)) + number);
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
      stack.push_back(atom - DW_OP_lit0);
    } else if (atom == DW_OP_plus_uconst) {
      stack.back() += number;
    } else if (atom == DW_OP_deref) {
      stack.back() = load(stack.back());
    } else {
      if (stack.size() < 2) return std::nullopt;
      const Value result = binary_operation(atom, stack[stack.size() - 2], stack.back());
      if (!result) return std::nullopt;
      stack.pop_back();
      stack.back() = *result;
    }
  }
  return stack.back();
}

// The caller's value of a register. With no rule, the return address has none and others are kept.
Value caller_value(Dwarf_Frame* frame, int number, uint64_t pc, uint64_t cfa) {
  Dwarf_Op storage[3];
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_frame_register(frame, number, storage, &operations, &count) != 0) return std::nullopt;
  if (count == 0) return number == return_column ? std::nullopt : Value(register_value(number));
  if (operations[0].atom == DW_OP_regx) return register_value(operations[0].number);
  const Value place = evaluate({operations, count}, pc, cfa);
  return place ? Value(load(*place)) : std::nullopt;
}

uint64_t cfa_by_rule(const wick_rule& rule, uint64_t pc) {
  uint64_t value = register_value(rule.cfa_register) + rule.cfa_offset;
  if ((rule.flags & WICK_RULE_HAS_INDEX) != 0) value += 8 * register_value(rule.index_register);
  if (rule.kind == WICK_RULE_INDIRECT) return load(value) + rule.argument;
  return rule.kind == WICK_RULE_PLT && static_cast<int>(pc & 15) >= rule.argument ? value + 8
                                                                                  : value;
}

bool agrees(Dwarf_Frame* frame, const wick_rule& rule, uint64_t pc) {
  bool is_signal = false;
  dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (rule.kind == WICK_RULE_SIGNAL) return is_signal;
  if (rule.kind == WICK_RULE_UNKNOWN || dwarf_frame_cfa(frame, &operations, &count) != 0)
    return false;
  const uint64_t cfa = evaluate({operations, count}, pc, 0).value_or(0);
  const Value ra = caller_value(frame, return_column, pc, cfa);
  if (rule.kind == WICK_RULE_ROOT) return !ra;

  const auto has = [&](int flag) { return (rule.flags & flag) != 0; };
  const auto restores = [&](int number, int offset, int from_fp, int lost) {
    const Value truth = caller_value(frame, number, pc, cfa);
    if (has(lost)) return truth != register_value(number);
    if (has(from_fp)) return truth == load(register_value(rbp) + offset);
    if (offset != 0) return truth == load(cfa + offset);
    // With nothing on the stack, a slot that GCC still describes is stale.
    return truth == register_value(number) || cfa == register_value(rsp) + 8;
  };
  return cfa == cfa_by_rule(rule, pc) &&
         ra == (has(WICK_RULE_RA_IN_REGISTER) ? register_value(rule.ra_offset)
                                              : load(cfa + rule.ra_offset)) &&
         restores(rbp, rule.fp_offset, WICK_RULE_FP_FROM_FP, WICK_RULE_FP_LOST) &&
         restores(rbx, rule.aux_offset, WICK_RULE_AUX_FROM_FP, WICK_RULE_AUX_LOST);
}

// Returns the end of the row at `address`.
elf::Address compare_row(Binary& binary, Dwarf_CFI* cfi, elf::Address address,
                         OracleReport& report) {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(cfi, address, &frame) != 0) return address + 1;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  Dwarf_Addr end = 0;
  dwarf_frame_info(frame, nullptr, &end, nullptr);
  for (const elf::Address pc : {address, end - 1}) {
    const wick_rule rule = binary.rule_at(pc);
    // makecontext's bottom frame is described as if it had a caller.
    if (rule.kind == WICK_RULE_ROOT && binary.rule_at(end - 1).kind != rule.kind) continue;
    ++report.compared;
    if (rule.kind == WICK_RULE_UNSUPPORTED) {
      ++report.unsupported;
    } else if (!agrees(frame, rule, pc)) {
      report.differences.push_back(fmt::format("{:x}: {}", pc, describe(rule)));
    }
  }
  return std::max(end, address + 1);
}

}  // namespace

OracleReport compare_with_libdw(Binary& binary, const Binary& described, elf::CfiSection section) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> handle(
      elf_begin(described.file().fd(), ELF_C_READ_MMAP, nullptr), elf_end);
  const bool debug = section == elf::CfiSection::DebugFrame;
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(
      debug ? dwarf_begin_elf(handle.get(), DWARF_C_READ, nullptr) : nullptr, dwarf_end);
  const std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> own(
      debug ? nullptr : dwarf_getcfi_elf(handle.get()), dwarf_cfi_end);
  Dwarf_CFI* cfi = debug ? dwarf_getcfi(dwarf.get()) : own.get();
  if (cfi == nullptr) throw std::runtime_error(dwarf_errmsg(-1));

  OracleReport report;
  for (const elf::Section& code : described.file().sections()) {
    if ((code.flags & SHF_EXECINSTR) == 0) continue;
    for (elf::Address address = code.address; address < code.address + code.size;) {
      address = compare_row(binary, cfi, address, report);
    }
  }
  return report;
}

}  // namespace wick::test
