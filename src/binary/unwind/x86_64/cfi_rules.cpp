#include "unwind/x86_64/cfi_rules.hpp"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "elf/eh_frame_program.hpp"
#include "unwind/x86_64/registers.hpp"

namespace wick::unwind::x86_64 {
namespace {

using Saved = elf::SavedRegister::Kind;

// Where the kernel's signal frame keeps rsp: uc_mcontext.gregs[REG_RSP].
constexpr int32_t signal_frame_rsp = 160;
constexpr uint8_t breg_rip = DW_OP_breg16;

struct RegisterOffset {
  uint8_t base;
  int32_t offset;
};

// Consumes the operations if the expression goes on with exactly these.
bool accept(ByteReader& expression, std::initializer_list<uint8_t> operations) {
  ByteReader ahead = expression;
  if (!std::ranges::equal(ahead.bytes(operations.size()), operations)) return false;
  expression = ahead;
  return true;
}

std::optional<RegisterOffset> accept_register(ByteReader& expression) {
  ByteReader ahead = expression;
  const auto base = static_cast<uint8_t>(ahead.read<uint8_t>() - DW_OP_breg0);
  const int64_t offset = ahead.sleb128();
  if (!ahead.ok() || base >= general_registers || !std::in_range<int32_t>(offset)) return {};
  expression = ahead;
  return RegisterOffset{base, static_cast<int32_t>(offset)};
}

// The sum of the constants that are added next.
int64_t accept_addends(ByteReader& expression) {
  uint64_t sum = 0;
  for (int terms = 0; terms < 4; ++terms) {
    if (accept(expression, {DW_OP_plus_uconst})) {
      sum += expression.uleb128();
    } else if (accept(expression, {DW_OP_consts})) {
      sum += expression.sleb128();
      if (!accept(expression, {DW_OP_plus})) expression.invalidate();
    } else {
      break;
    }
  }
  return static_cast<int64_t>(sum);
}

std::optional<wick_rule> cfa_from_expression(ByteReader expression) {
  const auto start = accept_register(expression);
  if (!start) return {};
  wick_rule rule{.cfa_offset = start->offset, .cfa_register = start->base};
  if (expression.at_end()) {
    rule.kind = WICK_RULE_REGISTER;
    return rule;
  }
  if (start->base == rsp && accept(expression, {breg_rip, 0, DW_OP_lit15, DW_OP_and})) {
    rule.kind = WICK_RULE_PLT;
    rule.argument = static_cast<int16_t>(expression.read<uint8_t>() - DW_OP_lit0);
    const bool known = accept(expression, {DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus});
    if (!known || !expression.at_end() || rule.argument < 0 || rule.argument > 15) return {};
    return rule;
  }
  if (const auto index = accept_register(expression)) {
    if (index->offset != 0 || !accept(expression, {DW_OP_lit8, DW_OP_mul, DW_OP_plus})) return {};
    rule.flags = WICK_RULE_HAS_INDEX;
    rule.index_register = index->base;
  }
  if (!accept(expression, {DW_OP_deref})) return {};
  const int64_t addend = accept_addends(expression);
  if (!expression.ok() || !expression.at_end() || !std::in_range<int16_t>(addend)) return {};
  rule.kind = WICK_RULE_INDIRECT;
  rule.argument = static_cast<int16_t>(addend);
  return rule;
}

std::optional<wick_rule> cfa_rule(const elf::FrameState& state) {
  if (!state.cfa_expression.empty()) return cfa_from_expression(ByteReader(state.cfa_expression));
  if (state.cfa_register >= general_registers || !std::in_range<int32_t>(state.cfa_offset)) {
    return {};
  }
  return wick_rule{.cfa_offset = static_cast<int32_t>(state.cfa_offset),
                   .kind = WICK_RULE_REGISTER,
                   .cfa_register = static_cast<uint8_t>(state.cfa_register)};
}

// The offset of a followed register's slot. Sets one of the two flags in `rule` if it applies.
int16_t slot_of(const elf::SavedRegister& saved, uint8_t from_fp, uint8_t lost, wick_rule& rule) {
  if (saved.kind == Saved::Unchanged) return 0;
  int64_t offset = saved.kind == Saved::AtOffset ? saved.value : 0;
  ByteReader expression(saved.expression);
  const auto slot = saved.kind == Saved::AtExpression ? accept_register(expression) : std::nullopt;
  if (slot && expression.at_end()) {
    const bool plain = rule.kind == WICK_RULE_REGISTER;
    // GCC leaves a realigned frame's slots described after it has popped them all.
    if (slot->base == rbp && plain && rule.cfa_register == rsp && rule.cfa_offset == 8) return 0;
    if (slot->base == rbp && std::in_range<int16_t>(slot->offset)) {
      rule.flags |= from_fp;
      return static_cast<int16_t>(slot->offset);
    }
    if (plain && slot->base == rule.cfa_register) offset = int64_t{slot->offset} - rule.cfa_offset;
  }
  if (offset != 0 && std::in_range<int16_t>(offset)) return static_cast<int16_t>(offset);
  rule.flags |= lost;
  return 0;
}

wick_rule rule_of(const elf::FrameState& state, bool signal_frame) {
  constexpr wick_rule unsupported{.kind = WICK_RULE_UNSUPPORTED};
  if (state.ra.kind == Saved::Undefined) return {.kind = WICK_RULE_ROOT};
  auto rule = cfa_rule(state);
  if (!rule) return unsupported;
  // Code that switches stacks marks its frames too, so the layout must be the kernel's.
  if (signal_frame && rule->kind == WICK_RULE_INDIRECT && rule->cfa_register == rsp &&
      rule->cfa_offset == signal_frame_rsp) {
    return {.kind = WICK_RULE_SIGNAL};
  }
  if (signal_frame) rule->flags |= WICK_RULE_CALLER_INTERRUPTED;

  const bool sp_is_cfa = state.sp.kind == Saved::Unchanged ||
                         (state.sp.kind == Saved::IsOffset && state.sp.value == 0);
  if (!sp_is_cfa || !std::in_range<int16_t>(state.ra.value)) return unsupported;
  if (state.ra.kind == Saved::InRegister && state.ra.value >= 0 &&
      state.ra.value < general_registers) {
    rule->flags |= WICK_RULE_RA_IN_REGISTER;
  } else if (state.ra.kind != Saved::AtOffset) {
    return unsupported;
  }
  rule->ra_offset = static_cast<int16_t>(state.ra.value);
  rule->fp_offset = slot_of(state.fp, WICK_RULE_FP_FROM_FP, WICK_RULE_FP_LOST, *rule);
  rule->aux_offset = slot_of(state.aux, WICK_RULE_AUX_FROM_FP, WICK_RULE_AUX_LOST, *rule);
  return *rule;
}

}  // namespace

void add_cfi_rules(const elf::Fde& fde, Range part, const Code& /*code*/, RuleMap& rule_map) {
  const auto add_row = [&](elf::Address begin, elf::Address end, const elf::FrameState& state) {
    const Range row = part.within({begin, end});
    if (!row.empty()) rule_map.set(row, rule_of(state, fde.cie->signal_frame));
  };
  elf::run_frame_program(fde, {.sp = rsp, .fp = rbp, .aux = rbx}, std::ref(add_row));
}

}  // namespace wick::unwind::x86_64
