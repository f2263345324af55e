#include "history/store.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "support/scratch.hpp"
#include "windows.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using history::Progress;
using history::Store;

// While it lives, this process can add nothing to a file.
class FullDisk {
 public:
  FullDisk() : handler_(signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit none{0, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  ~FullDisk() {
    setrlimit(RLIMIT_FSIZE, &before_);
    signal(SIGXFSZ, handler_);
  }

 private:
  sighandler_t handler_;
  rlimit before_{};
};

struct State : Scratch {
  std::unique_ptr<Store> store;
  const WallTime now = wall_now();

  void restart(history::Limits limits = {}) {
    store.reset();
    store = must(Store::open(path(), limits));
  }
  history::WindowId append(Duration offset = {}) {
    return must(store->append(window_at(now + offset), true));
  }
  std::vector<history::WindowId> pending(const std::string& destination = "") const {
    std::vector<history::WindowId> ids;
    for (const history::Waiting& window : store->waiting(destination)) ids.push_back(window.id);
    return ids;
  }
  void record(history::WindowId id, Progress first, Progress second) {
    must(store->claim(id, 2));
    store->record(id, std::array{first, second}, false);
    store->release(id);
  }
};

}  // namespace

TEST_CASE_METHOD(State, "a query reads the windows in range, and the profiles it wants") {
  CHECK(coverage_of(path()).error().kind == ErrorKind::Gone);
  restart();
  CHECK_FALSE(must(coverage_of(path())));
  for (const auto offset : {0s, 15s, 30s, 45s}) append(offset);
  const auto only_db = [](const history::Series& series) { return series.service() == "db"; };
  const Contents found = contents_of(path(), {{}, now + 15s, now + 31s, only_db});
  REQUIRE(found.profiles.size() == 2);
  CHECK(spelled_out(found.profiles[0]) == spelled_out(window_at(now + 15s).profiles[1]));
  CHECK(found.report.coverage->from == now);
  CHECK(found.report.coverage->to == now + 60s);
}

TEST_CASE_METHOD(State, "a query skips and reports what is damaged, within its range") {
  restart();
  for (const auto offset : {0s, 15s, 30s}) append(offset);
  run("truncate -s 40 history/0000000001_* && f=$(echo history/0000000002_*) && rm $f && "
      "mkfifo $f && touch history/notes.txt");
  const Contents all = contents_of(path());
  CHECK(all.profiles.size() == 2);
  REQUIRE(all.report.damaged == 2);
  CHECK_THAT(all.report.damage[0], Contains("0000000001_") && Contains("damaged"));
  CHECK(contents_of(path(), {.from = now + 30s}).report.damaged == 0);
}

TEST_CASE_METHOD(State, "a newer format is a clear error, and its files stay") {
  restart();
  append();
  run("printf '\\3' | dd of=$(echo history/*) bs=1 seek=8 conv=notrunc status=none");
  const auto read = history::read_profiles({path()}, [](const Profile&) { return Result<>(); });
  CHECK_THAT(read.error().message, Contains("newer Wick") && Contains("format 3"));
  restart();
  const history::WindowId id = pending().at(0);
  CHECK(store->read(id).error().kind == ErrorKind::Rejected);
  store->set_aside(id);
  CHECK(pending().empty());
  restart();
  CHECK(pending().size() == 1);
}

TEST_CASE_METHOD(State, "progress survives a restart, and a delivered window stays readable") {
  restart();
  const history::WindowId first = append();
  record(first, {}, {1, 1, true});
  must(store->append(window_at(now), false));
  restart();
  REQUIRE(pending().size() == 1);
  const history::WindowId again = pending()[0];
  CHECK(must(store->claim(again, 2)) == std::vector<Progress>{{}, {1, 1, true}});
  record(again, {Progress::all, 2}, {Progress::all, 2});
  restart();
  CHECK(pending().empty());
  CHECK(contents_of(path()).report.windows == 2);
}

TEST_CASE_METHOD(State,
                 "the byte limit drops what was written first, even if the clock went back") {
  restart({.max_bytes = 3 * 4096});
  for (const auto offset : {0h, 1h, -2h, -1h, -3h}) append(offset);
  CHECK(store->stats().dropped_windows == 2);
  CHECK(must(coverage_of(path()))->to == now - 1h + 15s);
  CHECK(run("ls history outbox | grep -c window") == "6\n");
}

TEST_CASE_METHOD(State, "age goes by the wall clock only at the start, and not for what waits") {
  restart({.max_age = 1h});
  // As if the clock jumped a day ahead, twice.
  for (const auto offset : {-24h, 0h, 24h}) append(offset);
  CHECK(store->stats().windows == 3);
  restart({.max_age = 1h});
  REQUIRE(pending().size() == 3);
  for (const history::WindowId id : pending()) record(id, {Progress::all}, {Progress::all});
  restart({.max_age = 1h});
  CHECK(must(coverage_of(path()))->from == now);

  restart({.max_age = 50ms});
  std::this_thread::sleep_for(60ms);
  append();
  CHECK(must(coverage_of(path())).value_or(history::Coverage{}).to < now + 24h);
}

TEST_CASE_METHOD(State, "windows wait in bounded memory until the disk takes them") {
  restart({.max_memory_bytes = 2 * 4096});
  history::StoreStats while_full;
  {
    const FullDisk full;
    for (const auto offset : {0s, 15s, 30s}) append(offset);
    record(pending().at(0), {Progress::all, 1}, {});
    while_full = store->stats();
  }
  CHECK(while_full.disk_error);
  CHECK(while_full.memory_bytes == 2 * 4096);
  CHECK(while_full.dropped_windows == 1);
  append(45s);
  CHECK(store->stats().memory_bytes == 0);
  restart();
  REQUIRE(pending().size() == 3);
  CHECK(must(store->claim(pending()[0], 2))[0].done());
}

TEST_CASE_METHOD(State, "windows that waited in memory keep their destinations on disk") {
  restart();
  {
    const FullDisk full;
    for (const char* name : {"a", "b", "a"}) {
      store->set_destination(name);
      store->note_accepted(name);
      append();
    }
  }
  append();
  restart();
  store->set_destination("c");
  CHECK(pending("a").size() == 3);
  CHECK(pending("b").size() == 1);
  CHECK(store->stats().pending_windows == 0);
}

TEST_CASE_METHOD(State, "a window is claimed by one sender at a time") {
  restart();
  const history::WindowId id = append();
  const history::Disk visitor = must(history::Disk::visit(path()));
  const history::FileName name = must(visitor.list()).at(0).name;
  REQUIRE(visitor.claim(name));
  CHECK(store->claim(id, 2).error().kind == ErrorKind::Unavailable);
  CHECK(store->claim(append(), 2));
  must(visitor.write_progress(name, std::array<Progress, 2>{{{Progress::all, 1}, {}}}, false));
  visitor.release(name);
  CHECK(must(store->claim(id, 2))[0].done());
  CHECK_FALSE(visitor.claim(name));
}

TEST_CASE_METHOD(State, "history carries on after its directory is removed") {
  restart();
  append();
  run("rm -r history outbox");
  append(15s);
  CHECK(contents_of(path()).report.windows == 1);
  CHECK(pending().size() == 1);
}

TEST_CASE_METHOD(State, "a kill at any moment leaves whole windows, all pending") {
  for (int round = 0; round < 10; ++round) {
    const pid_t writer = fork();
    if (writer == 0) {
      const auto opened = Store::open(path(), {});
      while (opened && (*opened)->append(window_at(now), true)) continue;
      _exit(1);
    }
    while (!coverage_of(path()).value_or(std::nullopt)) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(round * 1700us);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
  }
  restart();
  const history::ReadReport report = contents_of(path()).report;
  CHECK(report.damaged == 0);
  CHECK(report.windows == pending().size());
}

TEST_CASE_METHOD(State, "a second agent is turned away") {
  restart();
  CHECK_THAT(Store::open(path(), {}).error().message, Contains("another agent is using"));
}

TEST_CASE_METHOD(State,
                 "whoever may enter the state directory can read history, whatever the umask") {
  const mode_t before = umask(077);
  store = must(Store::open(path("a/b"), {}));
  append();
  umask(before);
  CHECK(run("stat -c %a a a/b/history a/b/history/* a/b/outbox/lock") == "755\n755\n644\n600\n");
  CHECK(run("stat -c %a a/b").ends_with("0\n"));
}

TEST_CASE_METHOD(State, "planted links are not followed") {
  write("elsewhere/victim", "precious");
  SECTION("in place of a folder or the lock") {
    run(GENERATE("ln -s elsewhere history", "ln -s elsewhere outbox",
                 "mkdir outbox && ln -s ../elsewhere/new outbox/lock"));
    CHECK(Store::open(path(), {}).error().kind == ErrorKind::Invalid);
  }
  SECTION("in place of a file") {
    const std::string link = GENERATE("ln -sf $PWD/elsewhere/victim ", "ln -f elsewhere/victim ");
    restart();
    run(link + "history/unfinished");
    const history::WindowId id = append();
    run(link + "outbox/*.window");
    record(id, {1, 1}, {});
    CHECK(contents_of(path()).report.windows == 1);
  }
  CHECK(run("cat elsewhere/* && ls elsewhere") == "preciousvictim\n");
}

}  // namespace wick::test
