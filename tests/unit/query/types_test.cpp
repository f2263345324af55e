#include <random>

#include "formats/folded.hpp"
#include "history/store.hpp"
#include "query/diff.hpp"
#include "query/history_source.hpp"
#include "query/levels.hpp"
#include "query/report.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

struct TypedHistory {
  void add(Duration at, Duration length, const std::string& type, const std::string& folded,
           const std::string& instance = "a", std::vector<Gap> gaps = {}) const {
    Profile profile = must(formats::read_folded(folded, TypeName(type)));
    if (type == "cpu") profile.value_type = {ProfileType::Cpu, "nanoseconds", 1};
    profile.labels = {{"service_name", "api"}, {"instance", instance}};
    profile.start = start + at;
    profile.duration = length;
    must(store->append({profile.start, length, {profile}, std::move(gaps)}, false));
  }

  query::Selector of(std::string_view type, Duration from, Duration to) const {
    return {"api", TypeName(type), {}, {start + from, start + to}};
  }

  Scratch scratch;
  decltype(must(history::Store::open({}, {}))) store =
      must(history::Store::open(scratch.path(), {}));
  query::HistorySource source{scratch.path()};
  WallTime start = std::chrono::floor<std::chrono::seconds>(wall_now()) - 3h;
};

}  // namespace

TEST_CASE_METHOD(TypedHistory, "steady levels add up whatever the phases, intervals and range") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random) * 1ms;
  };
  for (const char* instance : {"a", "b", "c"}) {
    const Duration interval = between(4'000, 20'000);
    for (Duration at = -between(0, 4'000); at < 100s;) {
      const Duration length = interval + between(0, 30);
      add(at, length, "inuse", fmt::format("app;{} 1000000", instance), instance);
      at += length;
    }
  }
  for (int round = 0; round < 8; ++round) {
    const Duration from = between(0, 40'000);
    const query::Selector selector = of("inuse", from, from + between(21'000, 60'000));
    const auto selected = query::select_level(source, selector);
    REQUIRE(selected);
    CHECK(formats::write_folded(selected->profile) ==
          "app;a 1000000\napp;b 1000000\napp;c 1000000\n");
    CHECK(selected->metadata.instances == Approx(3));
    const auto steps =
        must(query::levels_by_step(*query::read_tracks(source, selector), selector.range, 7s, {}));
    for (const auto& [step, level] : steps.groups().at({})) CHECK(level == 3'000'000);
  }
}

TEST_CASE_METHOD(TypedHistory, "time with no snapshots does not lower a level") {
  add(0s, 15s, "threads", "app 10");
  add(2h, 15s, "threads", "app 30");
  CHECK(query::select_level(source, of("threads", -24h, 3h))->profile.total() == 20'000);
}

TEST_CASE_METHOD(TypedHistory, "a burst of growth is spread over the time that the instance ran") {
  for (Duration at = 0s; at < 150s; at += 15s) add(at, 15s, "cpu", "app 1");
  for (const Duration at : {30s, 45s}) add(at, 15s, "memory-growth", "app 4096");
  CHECK(query::find_presence(source, of("memory-growth", 0s, 150s))->time == 150s);
}

TEST_CASE_METHOD(TypedHistory, "a gap explains an empty answer, and warns beside a partial one") {
  add(0s, 15s, "cpu", "app 1", "a",
      {{"api", ProfileType::InUse, "no sampling"}, {"db", ProfileType::InUse, "other"}});
  add(15s, 15s, "inuse", "app 1", "a", {{"api", ProfileType::InUse, "no sampling"}});
  add(30s, 15s, "inuse", "app 1");
  query::Selector empty = of("inuse", 0s, 15s);
  CHECK(query::select_level(source, empty).error().message ==
        "inuse cannot be collected from \"api\": no sampling");
  CHECK(query::select_level(source, of("inuse", 0s, 45s))->metadata.warnings.size() == 1);
  CHECK(query::select_level(source, of("inuse", 30s, 45s))->metadata.warnings.empty());
  empty.confined = true;
  CHECK_THAT(query::select_level(source, empty).error().message, !Catch::Contains("no sampling"));
}

TEST_CASE("a wait or an allocation is charged to the program's own function") {
  const auto [stack, caller] = GENERATE(table<std::string, std::string>({
      {"main;update;std::mutex::lock;pthread_mutex_lock;futex_wait;schedule [k]", "update"},
      {"main;fetch;libc.so.6+0x1a20;recv;[waiting for a CPU]", "fetch"},
      {"main;reader;read;[idle]", "reader"},
      {"shop::main;shop::load;alloc::vec::Vec::push;realloc", "shop::load"},
      {"main;_order (shop.py);wait (threading.py);acquire_timed;sem_wait", "_order (shop.py)"},
      {"handle (server.js);execSync (node:child_process);uv_run;epoll_wait", "handle (server.js)"},
      {"com.shop.Cart.add;jdk.internal.misc.Unsafe.park;Parker::park", "com.shop.Cart.add"},
      {"runtime.main;main.Cart.add;main.grow;runtime.makeslice;runtime.mallocgc", "main.grow"},
      {"runtime.mcall;runtime.futex;futex_wait [k]", "runtime.futex"},
      {"kthread [k];schedule [k]", "[outside own code]"},
  }));
  const Profile waits = must(formats::read_folded("app;" + stack + " 7", ProfileType::OffCpu));
  CHECK(query::make_report(waits, {}, {}).callers.at(0).site.name == caller);
}

}  // namespace wick::test
