#include "query/period.hpp"

#include "profile/period.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

Profile of_counts(int64_t period, std::initializer_list<int64_t> counts) {
  Profile profile;
  for (const int64_t count : counts) profile.samples.push_back({.value = count * period});
  return profile;
}

}  // namespace

TEST_CASE("the period is recovered at every rate, whether or not it drifts") {
  for (uint32_t rate = 1; rate <= 10'000; rate += rate < 200 ? 1 : 97) {
    for (const int64_t period : {drifting_period_ns(rate), int64_t{1'000'000'000} / rate}) {
      CAPTURE(rate, period);
      const auto found = query::infer_periods(of_counts(period, {2, 3, 5, 8, 13, 21, 34, 55}));
      REQUIRE((found.shortest == period && found.longest == period));
    }
  }
  for (const int64_t period : {drifting_period_ns(19), int64_t{52'631'578}}) {
    CHECK(query::infer_periods(of_counts(period, {38, 76})).shortest == period);
  }
}

TEST_CASE("samples of both weights at the usual rate are counted to within the drift") {
  Profile profile = of_counts(drifting_period_ns(19), {1, 30, 500});
  profile.samples.push_back({.value = int64_t{52'631'578} * 469});
  const int64_t period = query::infer_periods(profile).shortest;
  CHECK(std::abs(profile.total() / period - 1000) <= 2);
}

}  // namespace wick::test
