#include "discovery/series_limit.hpp"

#include <set>

#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("a flood of programs leaves room for services and for what is busy, within the limit") {
  using namespace std::chrono_literals;
  const Labels other = {{"instance", "a"}, {"service_name", "other"}};
  discovery::SeriesLimit limit(100, {{"instance", "a"}});
  std::set<Labels> sent;
  const auto place = [&](const Labels& labels, Duration cpu) {
    const auto is_running = [&] { return !labels.contains("service_name"); };
    return *sent.insert(limit.place(labels, cpu, is_running)).first;
  };
  const auto flood = [&](const char* key, Duration cpu) {
    for (int i = 0; i < 1000; ++i)
      place({{key, std::to_string(i)}, {"project", std::to_string(i % 3)}}, cpu);
  };
  const Labels old_service = {{"unit", "db.service"}, {"version", "1"}};
  const Labels busy = {{"service_name", "miner"}, {"version", "1"}};
  const Labels brief = {{"service_name", "ls"}};

  limit.begin_window(SteadyTime(1h));
  place(old_service, 10ms);
  flood("service_name", 10ms);
  CHECK(place(brief, 10ms) == other);
  CHECK(place({{"service_name", "ls"}, {"project", "1"}}, 10ms).at("project") == "1");
  CHECK(sent.size() < 31);
  const Labels new_pod = {{"container", "api"}, {"pod", "p"}, {"version", "2"}};
  CHECK(place(new_pod, 10ms) == new_pod);
  flood("pod", 10ms);
  CHECK(place({{"container", "api"}, {"pod", "q"}, {"version", "2"}}, 10ms) ==
        Labels{{"container", "api"}, {"instance", "a"}});
  flood("container", 10ms);
  CHECK(place(busy, 2s) == busy);
  flood("version", 2s);
  CHECK(sent.size() == 100);

  limit.begin_window(SteadyTime(1h + 50min));
  CHECK(place(old_service, 10ms) == old_service);
  CHECK(place(busy, 10ms) == busy);
  CHECK(place(brief, 2s) == other);
  limit.begin_window(SteadyTime(2h + 1min));
  CHECK(place(brief, 10ms) == brief);
}

}  // namespace wick::test
