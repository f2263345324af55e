#include "delivery/health.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using Catch::Contains;

// What Health logs when told, once a second, whether the server is up.
std::string log_over(std::chrono::seconds span, const std::function<bool(int64_t)>& is_up) {
  const Scratch scratch;
  const Fd saved(dup(STDERR_FILENO));
  dup2(must(open_file(scratch.write("log", ""), O_WRONLY)).get(), STDERR_FILENO);
  delivery::Health health("http://server");
  for (std::chrono::seconds time{}; time < span; ++time) {
    if (is_up(time.count())) {
      health.up(SteadyTime(time));
    } else {
      health.down({.problem = "refused"}, SteadyTime(time));
    }
  }
  dup2(saved.get(), STDERR_FILENO);
  return scratch.run("cat log");
}

}  // namespace

TEST_CASE("a long outage warns once before the server would refuse the backlog") {
  const std::string log = log_over(std::chrono::hours(2), [](int64_t at) { return at >= 3600; });
  CHECK(std::ranges::count(log, '\n') == 3);
  CHECK_THAT(log, Contains("refused") && Contains("reject_older_than") && Contains("after 1h"));
}

TEST_CASE("a flapping server costs two lines a minute") {
  const std::string log = log_over(std::chrono::minutes(3), [](int64_t at) { return at % 2 == 1; });
  CHECK(std::ranges::count(log, '\n') == 6);
}

}  // namespace wick::test
