#include "profile/builder.hpp"

#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("equal stacks are summed, within a profile and across two") {
  ProfileBuilder first;
  const std::vector stack = {first.frame("main"), first.frame("work", "a.c", 7)};
  first.add(stack, 2);
  first.add(stack, 3);
  first.add(std::vector{first.frame("main"), first.frame("work", "a.c", 8)}, 1);
  REQUIRE(first.profile().samples.size() == 2);

  ProfileBuilder second;
  second.frame("unrelated");
  second.add(first.profile());
  second.add(first.profile());
  const Profile merged = std::move(second).finish();
  REQUIRE(merged.samples.size() == 2);
  CHECK(merged.samples[0].value == 10);
  CHECK(merged.file(merged.stack(merged.samples[0]).back()) == "a.c");
  CHECK(merged.total() == 12);
}

TEST_CASE("names that are equal once repaired are one frame") {
  ProfileBuilder builder;
  CHECK(builder.frame("a\xFF") == builder.frame("a\xFE"));
  CHECK(builder.profile().name(0) == "a�");
}

}  // namespace wick::test
