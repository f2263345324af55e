#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "history/compactor.hpp"
#include "history/file_writer.hpp"
#include "history/merge.hpp"
#include "support/scratch.hpp"
#include "windows.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

// With this age, 4 windows make a block, and with the default 60 do, and 4 of those blocks another.
constexpr history::Limits small_blocks{.max_age = 16min};

struct Blocks : Scratch {
  std::unique_ptr<history::Store> store;
  const WallTime start = std::chrono::floor<std::chrono::seconds>(wall_now());
  std::vector<Window> written;

  void restart(history::Limits limits = small_blocks) {
    store.reset();
    store = must(history::Store::open(path(), limits));
  }
  void append(int count, bool for_delivery = false, int samples = 20) {
    for (; count > 0; --count) {
      const auto number = static_cast<uint32_t>(written.size());
      must(store->append(written.emplace_back(varied_window(start + number * 15s, number, samples)),
                         for_delivery));
    }
  }
  void park_all() const {
    for (const history::Waiting& window : store->waiting("")) {
      store->park({&window.id, 1}, history::Parked::TooOld);
    }
  }
  std::vector<history::FileName> files() const {
    return must(must(history::Folder::open(path(), "history")).list());
  }
  std::vector<uint64_t> windows_by_file() const {
    std::vector<uint64_t> counts;
    for (const history::FileName& name : files()) counts.push_back(name.windows);
    return counts;
  }
};

using Counts = std::vector<uint64_t>;

std::map<std::string, int64_t> sums_of(const history::Selection& selection, bool from_summaries) {
  std::map<std::string, int64_t> sums;
  const auto add = [&](const auto& names, std::span<const FrameId> stack, int64_t value) {
    std::string text;
    for (const FrameId frame : stack)
      text += fmt::format("{}:{};", names.text(frame).name, names.frames[frame].line);
    if (value != 0) sums[text] += value;
  };
  if (!from_summaries) {
    for (const Profile& profile : contents_of(selection.state_dir, selection).profiles) {
      for (const Sample& sample : profile.samples)
        add(profile, profile.stack(sample), sample.value);
    }
    return sums;
  }
  must(history::read_sums(selection, [&](const history::PartSum& part) {
    std::vector<FrameId> stack;
    for (StackId id = 0; id < part.stacks.size(); ++id) {
      part.stacks.expand(id, stack);
      add(part.names, stack, part.values[id]);
    }
    return Result<>();
  }));
  return sums;
}

}  // namespace

TEST_CASE_METHOD(Blocks, "blocks of windows and blocks of blocks hold all that the windows did") {
  restart({});
  append(305, false, 5);
  const Contents before = contents_of(path());
  const uint64_t bytes_before = store->stats().disk_bytes;
  must(history::compact(*store));
  CHECK(windows_by_file() == Counts{240, 60, 1, 1, 1, 1, 1});
  CHECK(contents_of(path()).facts == before.facts);
  for (int round = 0; round < 2; ++round) {
    CHECK(store->stats().windows == 305);
    CHECK(store->stats().oldest == start);
    CHECK(store->stats().disk_bytes < bytes_before / 4);
    restart({});
  }
}

TEST_CASE_METHOD(Blocks, "a sum is the same from a summary as from the windows") {
  restart();
  append(10);
  must(history::compact(*store));
  history::Selection selection{path(), start + GENERATE(0s, 15s, 60s),
                               start + GENERATE(75s, 120s, 999s)};
  if (GENERATE(false, true)) {
    selection.has_series = [](const history::Series& series) {
      return series.labels.at("pod") == "1";
    };
  }
  const auto expected = sums_of(selection, false);
  CHECK(expected.size() > 10);
  CHECK(sums_of(selection, true) == expected);

  ProfileBuilder by_window;
  for (const Profile& profile : contents_of(path(), selection).profiles) by_window.add(profile);
  ProfileBuilder by_part;
  must(history::read_merged(
      selection, [](const history::ProfileEntry&) { return 2; },
      [&](const Profile& profile) {
        by_part.add(profile);
        return Result<>();
      }));
  // Samples that differ only in their labels or status stay apart.
  CHECK(by_part.profile().samples.size() == by_window.profile().samples.size());
  CHECK(by_part.profile().total() == 2 * by_window.profile().total());
}

TEST_CASE_METHOD(Blocks, "a service with too many stacks for one part gets several") {
  restart();
  for (uint32_t number = 0; number < 4; ++number) {
    ProfileBuilder builder;
    for (uint32_t stack = 0; stack < 200; ++stack) {
      std::vector<FrameId> frames(1000, builder.frame("deep"));
      frames[0] = builder.frame("root", "", number * 200 + stack);
      builder.add(frames, 1 + stack);
    }
    must(store->append({start + number * 15s, 15s, {std::move(builder).finish()}}, false));
  }
  must(history::compact(*store));
  const auto block = must(
      history::open_history_file(must(history::Folder::open(path(), "history")), files().at(0)));
  CHECK(block.index().parts.size() == 2);
  const Contents read = contents_of(path());
  REQUIRE(read.profiles.size() == 4);
  for (uint32_t number = 0; number < 4; ++number) {
    const Profile& profile = read.profiles[number];
    CHECK(profile.total() == 200 * 201 / 2);
    CHECK(profile.frames[profile.stack(profile.samples.back())[0]].line == number * 200 + 199);
  }
}

TEST_CASE_METHOD(Blocks, "a window that waits is sent from a block as from its own file") {
  restart();
  append(9, true);
  const history::WindowId second = store->waiting("").at(1).id;
  std::vector<history::Progress> progress = must(store->claim(second, written[1].profiles.size()));
  progress[1] = {3, 1};
  store->record(second, progress, false);
  store->release(second);

  must(history::compact(*store));
  CHECK(files().size() == 9);
  park_all();
  must(history::compact(*store));
  CHECK(windows_by_file() == Counts{4, 4, 1});

  if (GENERATE(false, true)) restart();
  const std::vector<history::Waiting> waiting = store->waiting("");
  REQUIRE(waiting.size() == 9);
  CHECK(must(store->claim(waiting[1].id, progress.size())) == progress);
  for (size_t number = 0; number < waiting.size(); ++number) {
    const history::StoredWindow window = must(store->read(waiting[number].id));
    const std::vector<Profile>& profiles = written[number].profiles;
    REQUIRE(window.headings().size() == profiles.size());
    for (size_t at = 0; at < profiles.size(); ++at) {
      CHECK(spelled_out_in_full(must(window.profile(at))) == spelled_out_in_full(profiles[at]));
    }
  }
}

TEST_CASE_METHOD(Blocks, "a long backlog is merged before it fills history") {
  restart({.max_bytes = 1 << 20});
  for (int window = 0; window < 300; ++window) {
    append(1, true, 5);
    must(history::compact(*store));
  }
  CHECK(store->stats().pending_windows == 300);
  CHECK(store->stats().dropped_windows == 0);
}

TEST_CASE_METHOD(Blocks, "a block is pruned whole, with what waited in it") {
  restart();
  append(9, true);
  park_all();
  must(history::compact(*store));
  restart({.max_bytes = store->stats().disk_bytes - 1});
  CHECK(windows_by_file() == Counts{4, 1});
  CHECK(store->stats().dropped_windows == 4);
  CHECK(store->stats().oldest == start + 60s);
  CHECK(run("ls outbox | grep -c window") == "5\n");
}

TEST_CASE_METHOD(Blocks, "a block whose sources are pruned while it is written is discarded") {
  restart();
  append(5);
  const auto sources = store->due_merge();
  std::optional<history::FileName> culprit;
  const auto block = must(
      history::merge_files(must(history::Folder::open(path(), "history")), sources, {}, culprit));
  store->set_limits({.max_bytes = store->stats().disk_bytes});
  append(1);
  store->replace(sources, block);
  CHECK(std::ranges::none_of(files(), &history::FileName::is_block));
  CHECK(contents_of(path()).report.windows == store->stats().windows);
}

TEST_CASE_METHOD(Blocks, "a damaged window stays out of blocks, and is still reported") {
  restart();
  append(10);
  // In the index, or in the stacks.
  run(GENERATE(
      "truncate -s -1 history/0000000003_*",
      "printf xx | dd of=$(echo history/0000000003_*) bs=1 seek=40 conv=notrunc status=none"));
  const Contents before = contents_of(path());
  must(history::compact(*store));
  CHECK(windows_by_file() == Counts{2, 1, 4, 1, 1, 1});
  CHECK(contents_of(path()).facts == before.facts);
  CHECK(contents_of(path()).report.damaged == 1);
}

TEST_CASE_METHOD(Blocks, "damage to a block's stacks costs one service for that block") {
  restart();
  append(9);
  must(history::compact(*store));
  const Contents whole = contents_of(path());
  run("printf xx | dd of=$(echo history/0000000001-*) bs=1 seek=40 conv=notrunc status=none");
  const Contents left = contents_of(path());
  CHECK(left.report.damaged == 1);
  const auto is_spared = [&](const Profile& profile) {
    return profile.start >= start + 60s || profile.labels.at("service_name") == "db";
  };
  CHECK(std::ranges::all_of(left.profiles, is_spared));
  CHECK(std::ssize(left.profiles) == std::ranges::count_if(whole.profiles, is_spared));
}

TEST_CASE_METHOD(Blocks, "a query counts each window once, though files are merged under it") {
  restart();
  append(13);
  const size_t profiles = contents_of(path()).profiles.size();
  const size_t merge_at = GENERATE(1, 9, 30);
  std::set<std::string> seen;
  const auto report = must(history::read_profiles({path()}, [&](const Profile& profile) {
    CHECK(seen.insert(spelled_out(profile)).second);
    return seen.size() == merge_at ? history::compact(*store) : Result<>();
  }));
  CHECK(files().size() == 4);
  CHECK(seen.size() == profiles);
  CHECK((report.windows == 13 && report.damaged == 0));
}

TEST_CASE_METHOD(Blocks, "a block and the sources that a crash left beside it count once") {
  restart();
  append(5, true);
  park_all();
  const Contents before = contents_of(path());
  run("cp -r history kept");
  must(history::compact(*store));
  run("cp kept/000000000[2-4]* history && touch history/unfinished-block");
  CHECK(contents_of(path()).facts == before.facts);
  restart();
  CHECK(run("ls history | wc -l") == "2\n");
  CHECK(store->waiting("").size() == 5);
}

TEST_CASE_METHOD(Blocks, "a kill at any moment of merging loses and repeats no window") {
  restart();
  append(120);
  store.reset();
  const Contents before = contents_of(path());
  for (int round = 0; files().size() > 30; ++round) {
    const pid_t merger = fork();
    if (merger == 0) {
      const auto opened = history::Store::open(path(), small_blocks);
      _exit(opened && history::compact(**opened) ? 0 : 1);
    }
    std::this_thread::sleep_for(round * round * 500us);
    kill(merger, SIGKILL);
    waitpid(merger, nullptr, 0);
    REQUIRE(round < 100);
    REQUIRE(contents_of(path()).facts == before.facts);
  }
}

TEST_CASE_METHOD(Blocks, "a gap in time, or a clock that is set back, ends a block") {
  restart();
  for (const auto offset : {0s, 15s, 600s, 615s, 630s, -600s, -585s}) {
    must(store->append(window_at(start + offset), false));
  }
  must(history::compact(*store));
  CHECK(windows_by_file() == Counts{2, 3, 1, 1});
}

}  // namespace wick::test
