#include "query/time_range.hpp"

#include <cstdlib>

#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

// Central European time, written out so that no zone files are needed.
struct InBerlin {
  InBerlin() { setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  ~InBerlin() { unsetenv("TZ"); }

  std::string time(std::string_view text) const {
    const auto parsed = query::parse_time(text, now);
    return parsed ? format_utc(*parsed) : parsed.error().message;
  }
  std::string range(const query::RangeRequest& request) const {
    const auto found = query::resolve_range(request, now - 300ms);
    return found ? format_utc(found->from) + " " + format_utc(found->to) : found.error().message;
  }

  WallTime now{1777734000s};  // 2026-05-02T15:00:00Z, 17:00 local
};

}  // namespace

TEST_CASE_METHOD(InBerlin, "every way of writing one moment gives that moment") {
  const char* text =
      GENERATE("2026-05-02T13:00:00Z", "2026-05-02t13:00:00.250z", "2026-05-02T08:30:00-04:30",
               "2026-05-02 15:00:00 +0200", "2026-05-02 13:00 UTC", "2026-05-02T15:00",
               "2026-05-02 15:00:00", "15:00", "13:00Z", "1777726800", "1777726800.5",
               "1777726800000", "now-2h", " now-1h60m ");
  CHECK(time(text) == "2026-05-02T13:00:00Z");
}

TEST_CASE_METHOD(InBerlin, "dates and times of day are local") {
  CHECK(time("2026-01-10") == "2026-01-09T23:00:00Z");
  CHECK(time("23:30") == "2026-05-01T21:30:00Z");
  CHECK_THAT(time("2026-03-29 02:30"), Catch::Contains("does not occur"));
  CHECK_THAT(time("2026-10-25 02:30"), Catch::Contains("occurs twice"));
}

TEST_CASE_METHOD(InBerlin, "what is not clearly a time is refused") {
  const char* text =
      GENERATE("", "2026", "20260502", "1340", "2026-02-30", "25:00", "01/02/2026", "now-", "now-2",
               "yesterday", "9999-01-01", "9999999999", "99999999999999999999", "Z", "1.2.3");
  CAPTURE(text);
  CHECK_FALSE(query::parse_time(text, now));
}

TEST_CASE_METHOD(InBerlin, "any two of from, to and length fix a range") {
  CHECK(range({}) == "2026-05-02T14:45:00Z 2026-05-02T15:00:00Z");
  CHECK(range({.from = "16:00"}) == "2026-05-02T14:00:00Z 2026-05-02T15:00:00Z");
  CHECK(range({.to = "16:00", .length = 1h}) == "2026-05-02T13:00:00Z 2026-05-02T14:00:00Z");
  CHECK(range({.from = "12:00", .length = 1h}) == "2026-05-02T10:00:00Z 2026-05-02T11:00:00Z");
  CHECK(range({"23:50", "00:10"}) == "2026-05-01T21:50:00Z 2026-05-01T22:10:00Z");
  CHECK(range({"16:50", "17:10"}) == "2026-05-02T14:50:00Z 2026-05-02T15:10:00Z");
  CHECK(range({"2026-04-01 10:00", "11:00"}) == "2026-04-01T08:00:00Z 2026-04-01T09:00:00Z");
  CHECK_THAT(range({"13:55", "13:40"}), Catch::Contains("empty"));
  CHECK_THAT(range({"now", "now-1h"}), Catch::Contains("empty"));
  CHECK_THAT(range({"now-1h", "now", 1h}), Catch::Contains("at most two"));
}

}  // namespace wick::test
