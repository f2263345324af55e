#include "wick/stratified.h"

#include <cmath>
#include <random>

#include "support/catch.hpp"

namespace {

std::mt19937 generator;  // NOLINT(cert-msc51-cpp): seeded by each test

constexpr uint64_t stratum = 32 << 10;

}  // namespace

WICK_INLINE __u32 wick_random() {
  return generator();
}

TEST_CASE("a block as large as a stratum counts at its own size") {
  wick_strata strata{};
  CHECK(wick_sample_bytes(&strata, stratum, stratum) == stratum);
  CHECK(wick_sample_bytes(&strata, 5 * stratum + 1, stratum) == 5 * stratum + 1);
}

TEST_CASE("a total is never off by more than one stratum") {
  generator.seed(1);
  wick_strata strata{};
  int64_t error = 0;
  int64_t worst = 0;
  for (int i = 0; i < 100'000; ++i) {
    const uint64_t bytes = generator() % (2 * stratum);
    error += static_cast<int64_t>(wick_sample_bytes(&strata, bytes, stratum) - bytes);
    worst = std::max(worst, std::abs(error));
  }
  CHECK(worst <= static_cast<int64_t>(stratum));
}

TEST_CASE("a rhythm as long as a stratum does not hide a function") {
  generator.seed(2);
  wick_strata strata{};
  constexpr int rounds = 40'000;
  uint64_t found = 0;
  for (int i = 0; i < rounds; ++i) {
    found += wick_sample_bytes(&strata, stratum / 4, stratum);
    wick_sample_bytes(&strata, stratum / 4 * 3, stratum);
  }
  // The standard deviation is 0.9%.
  CHECK(static_cast<double>(found) == Approx(rounds * (stratum / 4)).epsilon(0.04));
}

TEST_CASE("one function's share has no bias, and the spread that the end-to-end tests allow for") {
  generator.seed(3);
  constexpr int runs = 100;
  constexpr int rounds = 4000;
  double sum = 0;
  double squares = 0;
  for (int run = 0; run < runs; ++run) {
    wick_strata strata{};
    uint64_t leaked = 0;
    // As in tests/workloads/native/hoard.cpp.
    for (int round = 0; round < rounds; ++round) {
      leaked += wick_sample_bytes(&strata, 20'000, stratum);
      for (int i = 0; i < 4; ++i) wick_sample_bytes(&strata, 30'000, stratum);
    }
    const double error = static_cast<double>(leaked) / (rounds * 20'000) - 1;
    sum += error;
    squares += error * error;
  }
  CHECK(std::abs(sum / runs) < 0.005);
  CHECK(std::sqrt(squares / runs) < 0.017);
}

TEST_CASE("no bytes are lost when the strata grow") {
  generator.seed(4);
  wick_strata strata{};
  uint64_t found = 0;
  constexpr uint64_t blocks = 100'000;
  for (uint64_t i = 0; i < blocks; ++i) {
    found += wick_sample_bytes(&strata, 1000, stratum << (i / 50 % 3));
  }
  CHECK(static_cast<double>(found) == Approx(blocks * 1000).margin(4 * stratum));
}
