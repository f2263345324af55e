#include "agent/window_queue.hpp"

#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using Parts = std::map<int64_t, int64_t>;  // by the second at which a window starts

struct Queue : agent::WindowQueue {
  explicit Queue(bool keeps_time = true) : WindowQueue(10s, keeps_time) { begin(zero); }

  Parts wait(Duration from, Duration to) {
    Parts parts;
    spread(zero + to, to - from, (to - from) / 1s, [&](agent::HeldWindow& window, int64_t part) {
      parts[(window.start - zero) / 1s] = part;
    });
    return parts;
  }

  agent::SampleTime zero = agent::SampleClock::now();
};

}  // namespace

TEST_CASE("after a suspend, a wait counts only in the windows that exist") {
  Queue queue;
  queue.note_awake(queue.zero + 3605s);
  CHECK(queue.was_paused());
  CHECK(queue.at(queue.zero + 25s)->start == queue.zero + 20s);
  CHECK(queue.wait(4s, 3605s) == Parts{{0, 6}, {20, 10}, {3600, 5}});
  queue.begin_closing(queue.zero + 3605s, false);
  queue.finish_closing();
  CHECK(queue.size() == 3);
  CHECK(queue.open().start == queue.zero + 3600s);
  CHECK_FALSE(queue.was_paused());
}

TEST_CASE("two queues that meet at a moment share a wait and count no sample twice") {
  Queue old;
  old.end(old.zero + 7s);
  CHECK(old.wait(2s, 9s) == Parts{{0, 5}});
  CHECK_FALSE(old.counts(old.zero + 7s));
  Queue next;
  CHECK(next.wait(-5s, 2s) == Parts{{0, 2}});
  CHECK(next.counts(next.zero));
  CHECK_FALSE(next.counts(next.zero - 1ns));
}

TEST_CASE("a window that ends early leaves the grid as it was") {
  Queue queue;
  queue.begin_closing(queue.zero + 4s, true);
  queue.finish_closing();
  CHECK(queue.oldest_closed()->end == queue.zero + 4s);
  CHECK(queue.open().end == queue.zero + 10s);
}

TEST_CASE("a recording keeps all of a pause, and a catch-up has a limit") {
  CHECK(Queue(false).wait(4s, 3605s) == Parts{{0, 3601}});
  Queue queue;
  for (size_t index = 0; index < Queue::max_windows; ++index)
    REQUIRE(queue.at(queue.zero + index * 10s));
  CHECK(queue.at(queue.zero + 100h) == nullptr);
}

}  // namespace wick::test
