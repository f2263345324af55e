#include <zlib.h>

#include <cstring>
#include <random>

#include "history/store.hpp"
#include "support/scratch.hpp"
#include "windows.hpp"

namespace wick::test {

using history::WindowFile;

// Never regenerate the fixture: it stands for what earlier releases left on users' disks.
TEST_CASE("a state directory of format 1 opens, with its progress") {
  const std::string fixture = WICK_TESTS_DIR "/fixtures/history/v1";
  const Contents contents = contents_of(fixture);
  REQUIRE(contents.profiles.size() == 2);
  CHECK(spelled_out(contents.profiles[1]) ==
        "2026-05-02T15:00:00Z+15s cpu/nanoseconds/10 service_name=db"
        " | db@:0 größe@a.c:7 30 | db@:0 10");

  const Scratch scratch;
  scratch.run("cp -r '" + fixture + "' state");
  const auto store =
      must(history::Store::open(scratch.path("state"), {.max_age = std::chrono::years(100)}));
  REQUIRE(store->waiting("").size() == 1);
  const std::vector<history::Progress> progress = {{history::Progress::all, 1}, {1, 1}};
  CHECK(must(store->claim(store->waiting("")[0].id, 2)) == progress);
}

TEST_CASE("a window comes back as it was, whatever it measures") {
  Window window = window_at(wall_now());
  window.profiles[1].value_type = {ProfileType::MemoryGrowth, "bytes", 0};
  window.profiles[1].samples[0].value = -4096;
  window.profiles.emplace_back();
  const WindowFile file = must(WindowFile::parse(must(history::encode_window(window))));
  REQUIRE(file.summaries().size() == 3);
  for (size_t i = 0; i < 3; ++i) {
    CHECK(spelled_out(must(file.profile(i))) == spelled_out(window.profiles[i]));
    CHECK(file.summaries()[i].start == window.profiles[i].start);
    CHECK(file.summaries()[i].total == window.profiles[i].total());
  }
}

TEST_CASE("a profile whose time runs backwards or overflows is damage") {
  const auto opens = [](WallTime start, Duration duration, int64_t period) {
    Window window = window_at(start);
    window.profiles[1].duration = duration;
    window.profiles[1].value_type.period = period;
    return WindowFile::parse(must(history::encode_window(window))).has_value();
  };
  CHECK(opens(wall_now(), Duration(0), 0));
  CHECK_FALSE(opens(wall_now(), Duration(-1), 1));
  CHECK_FALSE(opens(wall_now(), Duration::max(), 1));
  CHECK_FALSE(opens(wall_now(), Duration(1), -1));
  CHECK_FALSE(opens(WallTime::min(), Duration(1), 1));
}

TEST_CASE("every cut and every changed byte is noticed") {
  const std::string whole = must(history::encode_window(window_at(WallTime())));
  for (size_t at = 0; at < whole.size(); ++at) {
    CHECK_FALSE(WindowFile::parse(whole.substr(0, at)));
    std::string changed = whole;
    changed[at] ^= 0x10;
    CHECK_FALSE(WindowFile::parse(changed));
  }
}

TEST_CASE("damage under a right checksum gives an error or a sound profile") {
  const std::string whole = must(history::encode_window(window_at(WallTime())));
  constexpr size_t header = 16;
  std::mt19937 random(1);
  size_t errors = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = whole;
    bytes[header + random() % (bytes.size() - header)] = static_cast<char>(random());
    const uint32_t sum =
        crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[header]), bytes.size() - header);
    std::memcpy(&bytes[header - sizeof sum], &sum, sizeof sum);
    const auto file = WindowFile::parse(bytes);
    for (size_t i = 0; file && i < file->summaries().size(); ++i) {
      const auto profile = file->profile(i);
      if (profile) REQUIRE_FALSE(spelled_out(*profile).empty());
      errors += profile ? 0 : 1;
    }
  }
  CHECK(errors > 100);
}

}  // namespace wick::test
