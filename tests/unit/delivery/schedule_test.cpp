#include "delivery/schedule.hpp"

#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using delivery::Round;
using delivery::Schedule;
using pyroscope::Verdict;

struct Backlog {
  Schedule schedule{{}, 1};
  SteadyTime now = SteadyTime(1h);
  std::vector<history::WindowId> pending = {1, 2, 3};

  Schedule::Turn next(history::WindowId fresh, bool hurry = false) {
    return schedule.next(pending, fresh, now, hurry).value();
  }
  static Round failure(history::WindowId window, Verdict verdict, Duration retry_after = {}) {
    return {.window = window, .setbacks = {{0, {.verdict = verdict, .retry_after = retry_after}}}};
  }
};

}  // namespace

TEST_CASE_METHOD(Backlog, "the fresh window goes first, and the backlog is paced") {
  CHECK(next(3).window == 3);
  schedule.record({.window = 3, .bytes = 1 << 20, .answered = 1}, now);
  CHECK(next(3).at == now + 500ms);
  CHECK(next(0).at == now + 2s);
  CHECK(next(0).window == 1);
  CHECK_FALSE(schedule.next({}, 3, now, false));
}

TEST_CASE_METHOD(Backlog, "a window of many types and services has more requests in flight") {
  CHECK(schedule.profiles(3, std::vector<history::Progress>(600)).size() == 64);
}

TEST_CASE_METHOD(Backlog, "a long outage is probed one request at a time and gives nothing up") {
  const std::vector<history::Progress> progress(40);
  CHECK(schedule.profiles(3, progress).size() == 16);
  Duration wait{};
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const Round round = failure(3, Verdict::Faulted);
    const auto outcome = schedule.record(round, now);
    REQUIRE((outcome.outage != nullptr && outcome.hopeless.empty()));
    wait = next(3).at - now;
    REQUIRE((wait >= 250ms && wait <= 30s));
    now += wait;
  }
  CHECK(wait >= 15s);
  CHECK(schedule.profiles(3, progress) == std::vector<size_t>{1});
  CHECK(next(3).window == 3);
}

TEST_CASE_METHOD(Backlog, "a request that fails while others pass steps aside, then is given up") {
  schedule.record(failure(1, Verdict::Faulted), now);
  for (uint32_t strike = 1; strike <= Schedule::max_strikes; ++strike) {
    now += 1min;
    schedule.record({.window = 3, .answered = 1}, now);
    const Round round = failure(1, Verdict::Faulted);
    const auto outcome = schedule.record(round, now);
    CHECK(outcome.outage == nullptr);
    CHECK(outcome.hopeless.empty() == (strike < Schedule::max_strikes));
    CHECK(next(0).window == 2);
  }
}

TEST_CASE_METHOD(Backlog, "the last attempt skips our own waits but not the server's") {
  schedule.record(failure(3, Verdict::Unavailable), now);
  CHECK(next(3, true).at == now);
  schedule.record(failure(3, Verdict::Unavailable, 2min), now);
  CHECK(next(3, true).at == now + 2min);
  schedule.record(failure(3, Verdict::Unavailable, 24h), now);
  CHECK(next(3).at == now + 15min);
}

}  // namespace wick::test
