#include "status/verdict.hpp"

#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using status::State;

struct Working {
  Working() {
    upload.server = "http://server";
    upload.last_accepted = wall_now();
  }

  State state() const { return status::assess(vitals).state; }
  std::string worst() const { return status::assess(vitals).findings.at(0).check; }

  status::Vitals vitals{.interval = 15s, .windows = 9, .since_window = 3s, .since_sample = 3s};
  delivery::UploadStats& upload = vitals.delivery.upload;
};

}  // namespace

TEST_CASE_METHOD(Working, "healthy takes both recent samples and an accepted push") {
  CHECK(state() == State::Healthy);
  SECTION("no push yet") {
    upload.last_accepted.reset();
    CHECK(state() == State::Starting);
  }
  SECTION("no sample for long") {
    vitals.since_sample = 6min;
    CHECK(state() == State::Idle);
  }
  SECTION("never a sample") {
    vitals.since_sample.reset();
    CHECK(state() == State::Idle);
  }
}

TEST_CASE_METHOD(Working, "an agent that completes no window is stalled") {
  vitals.since_window = status::longest_silence(vitals.interval) + 1s;
  CHECK(state() == State::Unhealthy);
  CHECK(worst() == "stalled");
}

TEST_CASE_METHOD(Working, "a server that neither fails nor answers is a problem") {
  vitals.delivery.history.pending_windows = 12;
  vitals.waiting_for_server = 20s;
  CHECK(state() == State::Healthy);
  vitals.waiting_for_server = 3min;
  CHECK(state() == State::Unhealthy);
  CHECK(worst() == "server");
}

TEST_CASE_METHOD(Working, "a refused backlog warns, and refused fresh data is a problem") {
  vitals.since_refusal = 1s;
  CHECK(state() == State::Healthy);
  CHECK(worst() == "server");
  upload.newest_refusal = pyroscope::Reply();
  CHECK(state() == State::Unhealthy);
}

TEST_CASE_METHOD(Working, "what is parked is a warning that names its setting, and no outage") {
  using history::Parked;
  const auto [reason, check, setting] = GENERATE(table<Parked, std::string, std::string>(
      {{Parked::ByLimit, "series_limit", "--max-series"},
       {Parked::TooOld, "too_old", "reject_older_than"},
       {Parked::TooNew, "too_new", "clock"},
       {Parked::Elsewhere, "other_server", "move-backlog"}}));
  vitals.delivery.history.parked_windows[reason] = 7;
  vitals.waiting_for_server = 1h;
  CHECK(state() == State::Healthy);
  const Finding finding = status::assess(vitals).findings.at(0);
  CHECK(finding.check == check);
  CHECK_THAT(finding.message, Catch::Contains("7 windows are parked"));
  CHECK_THAT(finding.fix, Catch::Contains(setting));
}

TEST_CASE_METHOD(Working, "a server that throttles is not said to be down") {
  vitals.since_throttling = 1s;
  CHECK(state() == State::Healthy);
  CHECK(worst() == "throttled");
  upload.outage_since = wall_now();
  upload.is_throttled_out = true;
  CHECK(state() == State::Unhealthy);
  CHECK_THAT(status::assess(vitals).findings.at(0).fix,
             Catch::Contains("ingestion_rate_mb") && !Catch::Contains("Bring the server back"));
}

TEST_CASE_METHOD(Working, "a bad disk is a problem only with no server") {
  vitals.delivery.history.disk_error = Error{.message = "full"};
  CHECK(state() == State::Healthy);
  upload.server.clear();
  CHECK(state() == State::Unhealthy);
}

TEST_CASE_METHOD(Working, "losses warn for a while, after any problem") {
  vitals.since_lost_sample = 1min;
  vitals.since_dropped_window = 1h;
  CHECK(status::assess(vitals).findings.size() == 1);
  CHECK(worst() == "lost_samples");
  vitals.others.push_back({Severity::Problem, "other"});
  CHECK(worst() == "other");
}

}  // namespace wick::test
