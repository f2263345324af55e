#include "walk/walker.hpp"

#include <ucontext.h>

#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <random>

#include "support/array_target.hpp"
#include "support/catch.hpp"
#include "wick/table.h"

namespace wick::test {
namespace {

wick_rule cfa_at(uint8_t base_register, int32_t offset) {
  return {.cfa_offset = offset,
          .ra_offset = -8,
          .kind = WICK_RULE_REGISTER,
          .cfa_register = base_register};
}

constexpr wick_rule root{.kind = WICK_RULE_ROOT};

}  // namespace

TEST_CASE("a register that an inner frame saved gives an outer frame its CFA") {
  ArrayTarget target;
  wick_rule saves_aux = cfa_at(WICK_REGISTER_SP, 16);
  saves_aux.aux_offset = -16;
  target.rules = {{0x100, saves_aux}, {0x200, cfa_at(WICK_REGISTER_AUX, 8)}, {0x300, root}};
  target.stack = {stack_base + 32, 0x210, 0, 0, 0x310};
  CHECK(target.walk_from(0x105) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x105, 0x20f, 0x30f});
}

TEST_CASE("other registers count only in a frame that was interrupted") {
  ArrayTarget target;
  target.rules = {{0x100, cfa_at(10, 8)}, {0x300, root}};
  target.state.registers[10] = stack_base;
  target.stack = {0x310};
  CHECK(target.walk_from(0x100) == WICK_WALK_ROOT);
  target.stack = {0x110};
  CHECK(target.walk_from(0x100) == WICK_WALK_UNSUPPORTED_RULE);
}

TEST_CASE("a scratch register that still points up the stack gives a caller its CFA") {
  const auto [number, status] = GENERATE(
      table<uint8_t, wick_walk_status>({{0, WICK_WALK_ROOT}, {12, WICK_WALK_UNSUPPORTED_RULE}}));
  ArrayTarget target;
  target.rules = {{0x100, cfa_at(WICK_REGISTER_SP, 8)}, {0x200, cfa_at(number, 8)}, {0x300, root}};
  target.state.registers[number] = stack_base + 24;
  target.stack = {0x210, 0, 0, 0x310};
  CHECK(target.walk_from(0x105) == status);
}

TEST_CASE("a PLT entry has one more word once it has pushed its index") {
  ArrayTarget target;
  const wick_rule plt{.cfa_offset = 8, .argument = 11, .ra_offset = -8, .kind = WICK_RULE_PLT};
  target.rules = {{0x100, plt}, {0x300, root}};
  target.stack = {0x310, 0x320};
  target.walk_from(0x106);
  CHECK(target.frames.back() == 0x30f);
  target.walk_from(0x10b);
  CHECK(target.frames.back() == 0x31f);
}

TEST_CASE("a signal frame resumes at the interrupted instruction itself") {
  ArrayTarget target;
  target.rules = {
      {0x100, cfa_at(WICK_REGISTER_SP, 8)}, {0x200, {.kind = WICK_RULE_SIGNAL}}, {0x300, root}};
  target.stack.assign(30, 0);
  target.stack[0] = 0x210;
  target.stack[1 + WICK_SIGNAL_PC_OFFSET / 8] = 0x300;
  CHECK(target.walk_from(0x100) == WICK_WALK_ROOT);
  CHECK(target.frames == Frames{0x100, 0x210, 0x300});
}

TEST_CASE("registers are found where the C library says that a signal saves them") {
  const std::array by_number = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                REG_R12, REG_R13, REG_R14, REG_R15};
  constexpr size_t first = offsetof(ucontext_t, uc_mcontext.gregs);
  for (size_t number = 0; number < by_number.size(); ++number) {
    CHECK(wick_signal_register_offset(number) == first + sizeof(greg_t) * by_number[number]);
  }
  CHECK(WICK_SIGNAL_PC_OFFSET == first + sizeof(greg_t) * REG_RIP);
}

TEST_CASE("a frame pointer is never taken as proof of the root") {
  ArrayTarget target;
  target.rules = {{0x100, {}}, {0x300, root}};
  target.state.registers[WICK_REGISTER_FP] = stack_base;
  target.stack = {0, 0x310};
  CHECK(target.walk_from(0x100) == WICK_WALK_ROOT);
  for (const uint64_t return_address : {0x110, 0x999, 0}) {
    target.stack = {0, return_address};
    CHECK(target.walk_from(0x100) == WICK_WALK_NO_UNWIND_INFO);
  }
}

TEST_CASE("any rules on any stack end within the frame limit") {
  std::mt19937 random(3);
  for (int round = 0; round < 2000; ++round) {
    ArrayTarget target;
    const auto small = [&] { return static_cast<int16_t>(random() % 9 * 8 - 32); };
    const auto byte = [&](unsigned below) { return static_cast<uint8_t>(random() % below); };
    for (uint64_t page = 0x100; page < 0x500; page += 0x100) {
      target.rules[page] = {small(),  small(),   small(), small(),  small(),
                            byte(12), byte(128), byte(9), byte(255)};
    }
    for (int i = 0; i < 64; ++i) {
      target.stack.push_back(random() % 2 == 0 ? random() % 0x500 : stack_base + random() % 64 * 8);
    }
    target.state.registers[WICK_REGISTER_FP] = stack_base + 64;
    REQUIRE(target.walk_from(0x100) != WICK_WALK_MORE);
    REQUIRE(target.frames.size() <= WICK_MAX_FRAMES);
  }
}

TEST_CASE("the table search finds the last row at or before an offset") {
  const auto segment = std::make_unique<wick_segment>();
  for (const uint32_t count : {1U, 2U, 3U, 1000U, 65536U}) {
    const uint32_t step = 65536 / count;
    const wick_chunk chunk{.first_rule = 2, .first_row = 100, .row_count = count};
    for (uint32_t i = 0; i < count; ++i) segment->rows[100 + i] = i * step << 16 | i % 7;
    for (uint32_t offset = 0; offset < 65536; offset += 15) {
      const uint32_t row = std::min(offset / step, count - 1);
      REQUIRE(wick_chunk_rule(segment.get(), &chunk, 0x50000 + offset) ==
              &segment->rules[2 + row % 7]);
    }
  }
}

}  // namespace wick::test
