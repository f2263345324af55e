#include "query/history_source.hpp"

#include "formats/folded.hpp"
#include "history/store.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

// Four windows of 15 s. "api" runs in the first two, and "db" in all.
struct FilledHistory {
  FilledHistory() {
    const auto store = must(history::Store::open(scratch.path(), {}));
    for (int i = 0; i < 4; ++i) {
      Window window{start + i * 15s, 15s};
      const auto add = [&](Labels labels, int64_t value) {
        Profile& profile = window.profiles.emplace_back(
            must(formats::read_folded(fmt::format("main;work {}", value))));
        profile.labels = std::move(labels);
        profile.value_type = {ProfileType::Cpu, "nanoseconds", 1};
        profile.start = window.start;
        profile.duration = window.duration;
      };
      if (i < 2) add({{"service_name", "api"}, {"pod", fmt::format("api-{}", i)}}, 100 << i);
      add({{"service_name", "db"}}, 1 << i);
      must(store->append(window, false));
    }
  }

  Result<query::Selected> select(std::string service, Duration from, Duration to,
                                 Labels labels = {}, std::string_view type = "cpu") const {
    return query::HistorySource(scratch.path())
        .select(
            {std::move(service), TypeName(type), std::move(labels), {start + from, start + to}});
  }

  static int64_t total(const Result<query::Selected>& answer) {
    return answer ? answer->profile.total() : 0;
  }

  static std::string detail(const Result<query::Selected>& answer, const std::string& key) {
    REQUIRE_FALSE(answer);
    CHECK(answer.error().kind == ErrorKind::NoData);
    return std::get<std::string>(answer.error().details.at(key));
  }

  Scratch scratch;
  WallTime start = std::chrono::floor<std::chrono::seconds>(wall_now()) - 1h;
};

}  // namespace

TEST_CASE_METHOD(FilledHistory, "adjacent ranges neither lose nor repeat a window") {
  for (auto cut = 0s; cut <= 61s; ++cut) {
    CHECK(total(select("db", -1s, cut)) + total(select("db", cut, 62s)) == 15);
  }
  CHECK(total(select("db", 15s, 45s)) == 2 + 4);
  CHECK(total(select("db", 45s, 46s)) == 8);
}

TEST_CASE_METHOD(FilledHistory, "service and labels narrow a query, and shared labels stay") {
  CHECK(total(select("", 0s, 60s)) == 315);
  CHECK(total(select("api", 0s, 60s, {{"pod", "api-1"}})) == 200);
  const auto api = select("api", -60s, 60s);
  REQUIRE(api);
  CHECK(api->profile.labels == Labels{{"service_name", "api"}});
  CHECK(api->profile.duration == 120s);
  CHECK(api->metadata.sampled == query::TimeRange{start, start + 30s});
}

TEST_CASE_METHOD(FilledHistory,
                 "samples that are too many to merge are described as few would be") {
  const auto store = must(history::Store::open(scratch.path(), {}));
  Profile busy = must(formats::read_folded("main;rest 300000\nmain;work;deep 200000"));
  busy.labels = {{"service_name", "api"}, {"pod", "api-2"}};
  busy.value_type = {ProfileType::Cpu, "nanoseconds", 5};
  busy.start = start + 60s;
  busy.duration = 15s;
  must(store->append({busy.start, busy.duration, {busy}}, false));

  const query::HistorySource source(scratch.path());
  query::Selector selector{.service = "api", .range = {start, start + 1h}};
  const query::Selected whole = must(source.select(selector));
  selector.view.emplace();
  const query::Selected condensed = must(source.select(selector));
  REQUIRE(condensed.digest);
  CHECK(condensed.profile.total() == 500'300);
  CHECK(condensed.profile.labels == whole.profile.labels);
  CHECK(condensed.profile.value_type == whole.profile.value_type);
  CHECK(condensed.profile.duration == whole.profile.duration);
  CHECK(condensed.metadata.sampled == whole.metadata.sampled);
  CHECK(condensed.metadata.sample_weight == 5);
}

TEST_CASE_METHOD(FilledHistory, "an empty answer says which case it is") {
  CHECK(detail(select("apj", 0s, 60s), "reason") == "unknown_service");
  CHECK(detail(select("apj", 0s, 60s), "nearest") == "api");
  CHECK(detail(select("api", 30s, 60s), "reason") == "idle");
  CHECK(detail(select("api", 30s, 60s), "last_sample") == format_utc(start + 30s));
  CHECK(detail(select("api", -60s, -30s), "reason") == "before_history");
  CHECK(detail(select("api", 0s, 60s, {}, "alloc"), "reason") == "no_such_type");
  CHECK(detail(select("api", 0s, 60s, {{"pod", "api1"}}), "nearest") == "pod=api-1");
  CHECK_THAT(select("db", 90s, 99s).error().message, Contains("agent was not running"));
  scratch.run("rm history/*");
  CHECK(detail(select("api", 0s, 60s), "reason") == "no_history");
}

TEST_CASE_METHOD(FilledHistory, "a damaged window costs only itself, and is never called idle") {
  scratch.run("truncate -s 20 history/$(ls history | head -1)");
  CHECK(total(select("db", 0s, 60s)) == 14);
  const auto lost = select("db", 0s, 15s);
  REQUIRE_FALSE(lost);
  CHECK(lost.error().kind == ErrorKind::Failed);
  CHECK_THAT(lost.error().message, Contains("cannot be read"));
}

}  // namespace wick::test
