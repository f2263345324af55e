#include "sampler/settling.hpp"

#include "support/catch.hpp"

namespace wick::sampler {

TEST_CASE("a process is settled only while it keeps its names") {
  Settling settling;
  SteadyTime now = steady_now();
  const auto run_for = [&](int seconds, int loses_every) {
    bool is_settled = false;
    for (int sample = 1; sample <= seconds * 20; ++sample) {
      now += std::chrono::milliseconds(50);
      is_settled = settling.after_sample(sample % loses_every == 0, now);
    }
    return is_settled;
  };
  CHECK_FALSE(run_for(29, 200));
  CHECK(run_for(2, 200));
  CHECK(run_for(300, 200));
  CHECK_FALSE(run_for(5, 10));
  CHECK_FALSE(run_for(300, 10));
  CHECK(run_for(31, 1000));
}

}  // namespace wick::sampler
