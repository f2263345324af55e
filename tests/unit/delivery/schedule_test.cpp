#include "delivery/schedule.hpp"

#include "delivery/failures.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using delivery::Failures;
using delivery::RoundResult;
using delivery::Schedule;
using history::Parked;
using pyroscope::Verdict;
using Ids = std::vector<history::WindowId>;

struct Backlog {
  Schedule schedule{{}, 1};
  SteadyTime now = SteadyTime(1h);
  std::vector<history::Waiting> waiting = {{1, WallTime(10min)},
                                           {2, WallTime(50min)},
                                           {3, WallTime(70min)},
                                           {4, WallTime(100min)},
                                           {5, WallTime(120min)}};

  Schedule::Turn next(history::WindowId fresh, bool hurry = false) {
    return schedule.next(waiting, fresh, now, hurry).value();
  }
  Ids order(history::WindowId fresh) {
    Ids ids;
    for (const history::Waiting& window : next(fresh).windows) ids.push_back(window.id);
    return ids;
  }
  void record(RoundResult round) {
    round.began = now;
    schedule.record(round, now);
  }
};

}  // namespace

TEST_CASE_METHOD(Backlog, "the fresh window goes first, then the last hour, then what is older") {
  CHECK(order(5) == Ids{5});
  waiting.pop_back();
  CHECK(order(5) == Ids{3, 4, 2, 1});
  schedule.defer(3, now + 1s);
  CHECK(order(5) == Ids{4, 2, 1});
  CHECK_FALSE(schedule.next({}, 5, now, false));
}

TEST_CASE_METHOD(Backlog, "rounds keep under a tenant's default rate") {
  record({.bytes = Schedule::most_round_bytes, .answered = 1});
  CHECK(next(5).at == now + 500ms);
  now += 1s;
  record({.is_fresh = true, .answered = 1});
  CHECK(next(0).at == now);
  record({.answered = 1});
  CHECK(next(0).at == now + 100ms);
  CHECK(next(5).at == now);
}

TEST_CASE_METHOD(Backlog, "throttling shrinks rounds and slows the backlog, and both recover") {
  for (int round = 0; round < 10; ++round) {
    now += 1min;
    record({.bytes = schedule.round_bytes(),
            .answered = 1,
            .is_throttled = true,
            .is_over_rate = true});
  }
  CHECK(schedule.round_bytes() == Schedule::least_round_bytes);
  CHECK(next(5).at <= now + 500ms);
  CHECK(next(0).at >= now + 15s);
  for (int round = 0; round < 50; ++round) record({.answered = 1});
  CHECK(schedule.round_bytes() == Schedule::most_round_bytes);
}

TEST_CASE_METHOD(Backlog, "a backlog keeps the server busy and its queue short") {
  const auto [in_flush, latency, settled] = GENERATE(table<size_t, Duration, size_t>(
      {{100, 0s, 200}, {10, 0s, 50}, {10'000, 0s, 1600}, {10'000, 3s, 1600}}));
  schedule.record({.began = now - latency - 100ms, .is_fresh = true, .answered = 1}, now);
  schedule.record({.began = now - latency - 500ms, .is_fresh = true, .answered = 1}, now);
  for (int round = 0; round < 10; ++round) {
    const size_t profiles = schedule.backlog_profiles();
    const auto flushes = static_cast<int64_t>((profiles + in_flush - 1) / in_flush);
    schedule.record({.began = now - latency - 500ms * flushes, .profiles = profiles, .answered = 1},
                    now);
  }
  CHECK(schedule.backlog_profiles() == settled);
}

TEST_CASE_METHOD(Backlog, "of the parked windows only the likeliest is tried, now and then") {
  for (history::Waiting& window : waiting) window.parked = Parked::TooOld;
  waiting[4].parked = Parked::ByLimit;
  schedule.probed(Parked::TooOld, now);
  CHECK(order(5) == Ids{4});
  CHECK(next(5).at == now + 1min);
  CHECK_FALSE(schedule.next(waiting, 5, now, true));
}

TEST_CASE_METHOD(Backlog, "a long outage is tried ever more rarely, and gives nothing up") {
  Failures failures({}, 1);
  Duration wait{};
  for (int attempt = 0; attempt < 1000; ++attempt) {
    failures.start_round(0);
    REQUIRE(failures.record({5, 0}, Verdict::Faulted, now) == Failures::Blame::Server);
    record({.is_outage = true});
    wait = next(5).at - now;
    REQUIRE((wait >= 250ms && wait <= 30s));
    now += wait;
  }
  CHECK(wait >= 15s);
  CHECK(order(5) == Ids{5});
}

TEST_CASE_METHOD(Backlog, "a profile that fails while others pass is given up, unless throttled") {
  const Verdict verdict = GENERATE(Verdict::Faulted, Verdict::Throttled, Verdict::RateLimited);
  Failures failures({}, 1);
  for (uint32_t strike = 1; strike <= Failures::max_strikes; ++strike) {
    failures.start_round(1);
    const bool is_last = strike == Failures::max_strikes && verdict == Verdict::Faulted;
    CHECK(failures.record({1, 0}, verdict, now) ==
          (is_last ? Failures::Blame::GiveUp : Failures::Blame::Profile));
    CHECK(failures.not_before({1, 0}) > now);
  }
}

TEST_CASE_METHOD(Backlog, "the last attempt skips our own waits but not the server's") {
  record({.is_outage = true});
  CHECK(next(5, true).at == now);
  record({.is_outage = true, .retry_after = 2min});
  CHECK(next(5, true).at == now + 2min);
  record({.is_outage = true, .retry_after = 24h});
  CHECK(next(5).at == now + 15min);
}

}  // namespace wick::test
