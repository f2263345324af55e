#include "golang/roster.hpp"

#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("only a program that began since the last census counts as new") {
  const auto at = [](int64_t nanoseconds) { return SteadyTime(Duration(nanoseconds)); };
  const wick_process_key old{.start_ns = 10, .pid = 1};
  const wick_process_key after_exec{.start_ns = 10, .pid = 1, .exec_count = 1};
  const wick_process_key same_pid{.start_ns = 150, .pid = 1};
  const wick_process_key moved_in{.start_ns = 50, .pid = 2};
  golang::Roster roster;
  CHECK(!roster.is_new(old));

  roster.update(std::array{old}, at(100));
  CHECK(!roster.is_new(old));
  CHECK(!roster.is_new(moved_in));
  CHECK(roster.is_new(after_exec));
  CHECK(roster.is_new(same_pid));

  roster.update(std::array{after_exec}, at(200));
  CHECK(roster.is_new(after_exec));
  roster.update(std::array{after_exec}, at(300));
  CHECK(!roster.is_new(after_exec));
}

}  // namespace wick::test
