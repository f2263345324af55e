// The walkers that the kernel runs, on an interpreter made of a few words.

#include "runtime/interleave.hpp"
#include "runtime/python/layout.h"
#include "support/array_target.hpp"
#include "support/catch.hpp"

using namespace wick;

namespace {

constexpr uint64_t loop_code = 0x100;
constexpr uint64_t main_code = 0x200;
constexpr uint64_t own_thread = 0x7f00'0000;
constexpr uint64_t interpreters = 0x7100;
constexpr uint64_t interpreter = 0x7110;
constexpr uint64_t other_state = 0x7120;
constexpr uint64_t own_state = 0x7140;
constexpr uint64_t inner_frame = 0x7160;
constexpr uint64_t outer_frame = 0x7180;
constexpr uint64_t entry_frame = test::stack_base + 8;  // among the loop's locals

// main calls the loop, which runs two frames.
struct Interpreter : test::ArrayTarget {
  wick_runtime layout =
      runtime::make_layout(WICK_RUNTIME_PYTHON, 0,
                           wick_python_layout{.interpreters = interpreters,
                                              .text = {loop_code, 0x100},
                                              .loop = {loop_code, 0x100},
                                              .anchor = WICK_PYTHON_BY_ENTRY_FRAME,
                                              .interpreter_threads = 8,
                                              .thread_interpreter = 8,
                                              .thread_id = 16,
                                              .thread_frame = 24,
                                              .frame_code = 8,
                                              .frame_instruction = 16,
                                              .frame_flag = 24});
  walk::Chain chain;

  Interpreter() {
    rules[loop_code] = {.cfa_offset = 0x80,
                        .ra_offset = -8,
                        .kind = WICK_RULE_REGISTER,
                        .cfa_register = WICK_REGISTER_SP};
    rules[main_code] = {.kind = WICK_RULE_ROOT};
    stack.resize(0x200 / 8);
    put(test::stack_base + 0x78, {main_code + 5});
    put(interpreters, {interpreter});
    put(interpreter, {0, other_state});
    put(other_state, {own_state, interpreter, own_thread + 0x10'0000, outer_frame});
    put(own_state, {0, interpreter, own_thread, inner_frame});
    put(inner_frame, {outer_frame, 0xa000, 0xa010});
    put(outer_frame, {entry_frame, 0xb000, 0xb004});
    put(entry_frame, {0, 0, 0, 3});
    state.thread_pointer = own_thread;
#if WICK_ARM64
    state.glibc_thread = own_thread;
    state.address_mask = ~0ULL;
#endif
  }

  void put(uint64_t address, std::initializer_list<uint64_t> words) {
    std::ranges::copy(words, &stack.at((address - test::stack_base) / 8));
  }

  const wick_runtime* runtime() override { return &layout; }

  // A Python frame is shown as its code object's address plus its offset in the bytecode.
  test::Frames stack_at(uint64_t pc) {
    state.registers[WICK_REGISTER_SP] = test::stack_base;
    wick_walk_from_registers(&state, pc);
    const wick_walk_status status = walk::walk_at_rest(*this, state, frames, chain);
    const auto name = [](const runtime::ChainFrame& frame, test::Frames& into) {
      into.push_back(frame.value + (frame.more[0] & WICK_PYTHON_INSTRUCTION_MASK));
    };
    test::Frames shown;
    runtime::interleave({frames, chain.words, chain.status}, status,
                        {runtime::Placement::ByAddress, name}, shown);
    return shown;
  }
};

}  // namespace

TEST_CASE("a thread's own Python frames replace the loop that runs them") {
  Interpreter python;
  CHECK(python.stack_at(loop_code + 9) == test::Frames{0xa010, 0xb004, main_code + 4});
  CHECK(python.chain.status == WICK_WALK_ROOT);
}

TEST_CASE("a whole stack that never enters the interpreter has no chain") {
  Interpreter python;
  CHECK(python.stack_at(main_code) == test::Frames{main_code});
  CHECK(python.chain.words.empty());
}

TEST_CASE("a damaged chain ends, and says how") {
  Interpreter python;
  SECTION("in a circle") {
    python.put(outer_frame, {inner_frame});
    python.stack_at(loop_code);
    CHECK(python.chain.status == WICK_WALK_TRUNCATED);
  }
  SECTION("at unreadable memory") {
    python.put(inner_frame, {0xdead'0000});
    CHECK(python.stack_at(loop_code) == test::Frames{0xa010, main_code + 4});
    CHECK(python.chain.status == WICK_WALK_BAD_RUNTIME_FRAME);
  }
}
