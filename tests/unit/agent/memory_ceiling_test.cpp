#include "agent/memory_ceiling.hpp"

#include "support/catch.hpp"

namespace wick::agent {

using namespace std::chrono_literals;

TEST_CASE("detail drops at once and comes back a step at a time") {
  constexpr uint64_t mib = 1 << 20;
  MemoryCeiling ceiling(64 * mib);
  const SteadyTime start = steady_now();
  CHECK_FALSE(ceiling.review(39 * mib, start));
  CHECK(ceiling.detail().source_lines);

  const auto shed = ceiling.review(50 * mib, start);
  REQUIRE(shed);
  CHECK(shed->message.find("50 of 64 MiB") != std::string::npos);
  CHECK(ceiling.detail().max_depth == 32);

  // Just under the threshold is no room to spare.
  CHECK_FALSE(ceiling.review(47 * mib, start + 5min));
  CHECK_FALSE(ceiling.review(10 * mib, start + 5min + 59s));
  CHECK(ceiling.review(10 * mib, start + 6min));
  CHECK(ceiling.detail().max_depth > 1000);
  CHECK_FALSE(ceiling.detail().source_lines);

  const auto restored = ceiling.review(10 * mib, start + 7min);
  REQUIRE(restored);
  CHECK(restored->severity == Severity::Ok);
  CHECK_FALSE(ceiling.review(10 * mib, start + 1h));
  CHECK(ceiling.detail().source_lines);
}

TEST_CASE("the worker is allowed only what the agent has left") {
  constexpr uint64_t limit = 256 << 20;
  for (uint64_t used = 0; used <= limit / 8 * 7; used += 1 << 20) {
    MemoryCeiling ceiling(limit);
    ceiling.review(used, steady_now());
    CHECK(used + ceiling.detail().worker_bytes <= limit);
  }
}

}  // namespace wick::agent
