#include "runtime/interleave.hpp"

#include "support/catch.hpp"

using namespace wick::runtime;

namespace {

using Words = std::vector<uint64_t>;

// Native frames are 1 to 99, and a runtime's are 100 and more.
constexpr uint64_t unnamed = 999;
constexpr uint64_t hidden = 500;
constexpr uint64_t with_inlined = 600;

uint64_t loop(uint64_t sp = 0) {
  return wick_chain_marker(WICK_CHAIN_LOOP, sp, 0x100);
}
uint64_t frame(uint64_t value) {
  return wick_chain_head(0, WICK_CHAIN_FRAME, value);
}
uint64_t anchor(uint64_t address = 0) {
  return wick_chain_head(0, WICK_CHAIN_ANCHOR, address);
}
const uint64_t thread = wick_chain_head(0, WICK_CHAIN_THREAD, 0);

void name(const ChainFrame& each, Words& into) {
  if (each.value == with_inlined) into.insert(into.end(), each.more.begin(), each.more.end());
  if (each.value != hidden) into.push_back(each.value);
}

Words joined(Placement placement, const Words& native, const Words& chain,
             wick_walk_status native_status = WICK_WALK_ROOT,
             wick_walk_status chain_status = WICK_WALK_ROOT) {
  Words frames;
  interleave({native, chain, chain_status}, native_status, {placement, name, unnamed}, frames);
  return frames;
}

}  // namespace

TEST_CASE("a run takes the place of the native frame that holds its anchor") {
  const Words native = {1, loop(0x1000), 2, 3, loop(0x2000), 4, 5};
  const Words chain = {thread, frame(100), frame(101), anchor(0x1040), frame(102), anchor(0x20f8)};
  CHECK(joined(Placement::ByAddress, native, chain) == Words{1, 100, 101, 3, 102, 5});
}

TEST_CASE("an unnamed part of the loop is known by the anchor that it holds") {
  const auto maybe = [](uint64_t sp) {
    return wick_chain_marker(WICK_CHAIN_MAYBE_LOOP, sp, 0x100);
  };
  const Words native = {maybe(0x1000), 1, maybe(0x2000), 2, 3};
  CHECK(joined(Placement::ByAddress, native, {thread, frame(100), anchor(0x2010)}) ==
        Words{1, 100, 3});
}

TEST_CASE("anchors match above 47 bits of address") {
  const uint64_t sp = 0xffff'0000'1000;
  CHECK(joined(Placement::ByAddress, {loop(sp), 1, 2}, {thread, frame(100), anchor(sp + 8)}) ==
        Words{100, 2});
}

TEST_CASE("the frames of a state that runs on another thread are left out") {
  const Words chain = {thread, frame(100), anchor(0x9000), thread, frame(101), anchor(0x1000)};
  CHECK(joined(Placement::ByAddress, {loop(0x1000), 1, 2}, chain) == Words{101, 2});
}

TEST_CASE("runs with no address are matched in order") {
  const Words native = {1, loop(), 2, 3, loop(), 4, 5};
  const Words chain = {thread, frame(100), frame(101), anchor(), frame(102), frame(103), anchor()};
  CHECK(joined(Placement::ByOrder, native, chain) == Words{1, 100, 101, 3, 102, 103, 5});
}

TEST_CASE("a built-in function outside every loop goes with the outermost run") {
  const Words chain = {thread, frame(100), anchor(), frame(101)};
  CHECK(joined(Placement::ByOrder, {1, loop(), 2, 3}, chain) == Words{1, 100, 101, 3});
}

TEST_CASE("a loop that has called itself runs its frames once") {
  const Words native = {loop(), 1, loop(), 2, 3, 4, 5, loop(), 6, 7};
  const Words chain = {thread, frame(100), anchor(), frame(101), anchor()};
  CHECK(joined(Placement::Reentrant, native, chain) == Words{100, 2, 3, 4, 5, 101, 7});
}

TEST_CASE("a loop that is only starting has no frame, so a whole stack is counted from the root") {
  const Words native = {loop(), 1, 2, loop(), 3, 4};
  const Words chain = {thread, frame(100)};
  CHECK(joined(Placement::OnePerCall, native, chain) == Words{1, 2, 100, 4});
  CHECK(joined(Placement::OnePerCall, native, chain, WICK_WALK_TRUNCATED) ==
        Words{100, 2, unnamed, 4});
}

TEST_CASE("frames beyond a broken native stack are kept") {
  const Words chain = {thread, frame(100), frame(101)};
  CHECK(joined(Placement::OnePerCall, {1, loop(), 2}, chain, WICK_WALK_NO_UNWIND_INFO) ==
        Words{1, 100, 101});
}

TEST_CASE("with no chain each loop is unnamed, and nothing is guessed") {
  for (const auto placement : {Placement::ByAddress, Placement::ByOrder, Placement::OnePerCall}) {
    CHECK(joined(placement, {1, loop(), 2, 3}, {}) == Words{1, unnamed, 3});
  }
}

TEST_CASE("a frame may be shown as none or as several") {
  const uint64_t head = wick_chain_head(2, WICK_CHAIN_FRAME, with_inlined);
  CHECK(joined(Placement::ByOrder, {loop(), 1, 2}, {thread, head, 100, 101, frame(hidden)}) ==
        Words{100, 101, with_inlined, 2});
  // Its words were cut off.
  CHECK(joined(Placement::ByOrder, {loop(), 1, 2}, {thread, frame(100), head, 101}) ==
        Words{100, 2});
}
