#include "support/array_target.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

constexpr uint8_t link_register = 30;
constexpr uint64_t signature = 0x003bULL << 48;
constexpr wick_rule root{.kind = WICK_RULE_ROOT};

struct ArmTarget : ArrayTarget {
  ArmTarget() { state.address_mask = (1ULL << 48) - 1; }
};

constexpr wick_rule returns_through(uint8_t number) {
  return {.ra_offset = number,
          .kind = WICK_RULE_REGISTER,
          .flags = WICK_RULE_RA_IN_REGISTER | WICK_RULE_AUX_LOST,
          .cfa_register = WICK_REGISTER_SP};
}

// As GCC lays it out.
constexpr wick_rule record_at_bottom(int16_t size) {
  return {.cfa_offset = size,
          .ra_offset = static_cast<int16_t>(8 - size),
          .fp_offset = static_cast<int16_t>(-size),
          .kind = WICK_RULE_REGISTER,
          .flags = WICK_RULE_AUX_LOST,
          .cfa_register = WICK_REGISTER_SP};
}

TEST_CASE("a leaf returns through the link register, and signatures are stripped") {
  ArmTarget target;
  target.rules = {
      {0x100, returns_through(link_register)}, {0x200, record_at_bottom(16)}, {0x300, root}};
  target.state.registers[link_register] = signature | 0x210;
  target.stack = {0, signature | 0x310};
  CHECK(target.walk_from(0x104) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x104, 0x20f, 0x30f});
}

TEST_CASE("the link register says nothing of a frame that has made a call") {
  ArmTarget target;
  target.rules = {
      {0x100, record_at_bottom(16)}, {0x200, returns_through(link_register)}, {0x300, root}};
  target.state.registers[link_register] = 0x310;
  target.stack = {0, 0x210};
  CHECK(target.walk_from(0x104) == WICK_WALK_UNSUPPORTED_RULE);
}

TEST_CASE("another register is believed only while no callee has a frame") {
  ArmTarget target;
  target.rules = {{0x100, returns_through(link_register)},
                  {0x200, returns_through(15)},
                  {0x300, root},
                  {0x400, record_at_bottom(16)}};
  target.state.registers[link_register] = 0x210;
  target.state.registers[15] = 0x310;
  target.stack = {0, 0x210};
  CHECK(target.walk_from(0x104) == WICK_WALK_ROOT);
  CHECK(target.walk_from(0x404) == WICK_WALK_UNSUPPORTED_RULE);
}

TEST_CASE("slots may lie far below the CFA") {
  ArmTarget target;
  wick_rule large = record_at_bottom(WICK_RULE_SLOT_STRIDE);
  large.cfa_offset = 64 * WICK_RULE_SLOT_STRIDE;
  large.argument = -63;
  target.rules = {{0x100, large}, {0x300, root}};
  target.stack = {0, 0x310};
  CHECK(target.walk_from(0x104) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x104, 0x30f});
}

TEST_CASE("after code with no rule, the caller is found by its own frame pointer") {
  ArmTarget target;
  target.rules = {{0x100, {}}, {0x200, record_at_bottom(16)}, {0x300, root}, {0x400, root}};
  target.state.registers[WICK_REGISTER_FP] = stack_base;
  target.stack = {stack_base + 32, signature | 0x210, 0, 0x410, 0, 0x310};
  CHECK(target.walk_from(0x104) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x104, 0x20f, 0x30f});
}

TEST_CASE("a signal frame gives back the link register of the leaf that it interrupted") {
  ArmTarget target;
  target.rules = {
      {0x100, returns_through(link_register)}, {0x200, {.kind = WICK_RULE_SIGNAL}}, {0x300, root}};
  target.state.registers[link_register] = 0x210;
  target.stack.assign(80, 0);
  target.stack[WICK_SIGNAL_PC_OFFSET / 8] = 0x108;
  target.stack[wick_signal_register_offset(link_register) / 8] = 0x310;
  CHECK(target.walk_from(0x104) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x104, 0x210, 0x108, 0x30f});
}

TEST_CASE("a call that Go injected gives back the link register that it pushed") {
  ArmTarget target;
  wick_rule injected = returns_through(link_register);
  injected.cfa_offset = 16;
  injected.aux_offset = -16;
  injected.flags = WICK_RULE_RA_IN_REGISTER | WICK_RULE_CALLER_INTERRUPTED;
  target.rules = {{0x100, injected}, {0x200, returns_through(link_register)}, {0x300, root}};
  target.state.registers[link_register] = 0x210;
  target.stack = {0x310, 0};
  CHECK(target.walk_from(0x100) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x100, 0x210, 0x30f});
}

}  // namespace
}  // namespace wick::test
