#include <set>

#include "profile/period.hpp"
#include "support/catch.hpp"

namespace wick::sampler {

TEST_CASE("the timers keep within 0.22% of every rate") {
  for (uint32_t rate = 1; rate <= 10'000; ++rate) {
    CAPTURE(rate);
    REQUIRE(std::abs(drifting_period_ns(rate) * rate - 1'000'000'000) < 2'200'000);
  }
}

TEST_CASE("regular work falls at every point between two ticks") {
  for (const uint32_t rate : {19, 20, 49, 97, 99, 100, 997, 1000}) {
    const int64_t period = drifting_period_ns(rate);
    for (const int64_t seconds : {1, 2, 5, 10, 15, 30, 60}) {
      std::set<int64_t> fifths;
      for (int64_t run = 0; run < 60; ++run) {
        fifths.insert(run * seconds * 1'000'000'000 % period * 5 / period);
      }
      CAPTURE(rate, seconds);
      CHECK(fifths.size() == 5);
    }
  }
}

}  // namespace wick::sampler
