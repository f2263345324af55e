#include "history/compactor.hpp"
#include "history/file_writer.hpp"
#include "history/part_codec.hpp"
#include "support/scratch.hpp"
#include "windows.hpp"

namespace wick::test {
namespace {

Result<std::vector<Profile>> profiles_in(std::string bytes) {
  const history::StoredWindow window(std::make_shared<const history::HistoryFile>(
                                         TRY(history::HistoryFile::parse({}, std::move(bytes)))),
                                     0);
  std::vector<Profile> profiles;
  for (size_t at = 0; at < window.headings().size(); ++at) {
    profiles.push_back(TRY(window.profile(at)));
  }
  return profiles;
}

}  // namespace

// Never regenerate a fixture: it stands for what a release left on users' disks.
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
  Window window = varied_window(wall_now(), GENERATE(1, 2, 3), 200);
  window.profiles[1].value_type = {ProfileType::MemoryGrowth, "bytes", 0};
  window.profiles[1].samples[0].value = -4096;
  window.profiles[2].start += std::chrono::seconds(3);
  window.profiles.emplace_back();
  const std::vector<Profile> read = must(profiles_in(must(history::encode_window(window))));
  REQUIRE(read.size() == window.profiles.size());
  for (size_t at = 0; at < read.size(); ++at) {
    CHECK(spelled_out_in_full(read[at]) == spelled_out_in_full(window.profiles[at]));
    CHECK(read[at].start == window.profiles[at].start);
  }
}

TEST_CASE("frames are numbered in two bytes or in four") {
  const uint32_t frames = history::max_short_frames + GENERATE(0, 1);
  ProfileBuilder builder;
  for (uint32_t line = 0; line < frames; ++line) builder.frame("f", "", line);
  builder.add(std::array{frames - 1, FrameId{0}}, 1);
  const Window window{.profiles = {std::move(builder).finish()}};
  CHECK(spelled_out(must(profiles_in(must(history::encode_window(window)))).at(0)) ==
        spelled_out(window.profiles[0]));
}

TEST_CASE("a profile whose time runs backwards or overflows is damage") {
  const auto opens = [](WallTime start, Duration duration, int64_t period) {
    Window window = window_at(start);
    window.profiles[1].duration = duration;
    window.profiles[1].value_type.period = period;
    return profiles_in(must(history::encode_window(window))).has_value();
  };
  CHECK(opens(wall_now(), Duration(0), 0));
  CHECK_FALSE(opens(wall_now(), Duration(-1), 1));
  CHECK_FALSE(opens(wall_now(), Duration::max(), 1));
  CHECK_FALSE(opens(wall_now(), Duration(1), -1));
  CHECK_FALSE(opens(WallTime::min(), Duration(1), 1));
}

TEST_CASE("every cut and every changed byte is noticed, in either format") {
  const std::string whole =
      GENERATE(must(history::encode_window(window_at(WallTime()))),
               Scratch().run("cat '" WICK_TESTS_DIR "'/fixtures/history/v1/history/*.window"));
  REQUIRE(profiles_in(whole));
  for (size_t at = 0; at < whole.size(); ++at) {
    CHECK_FALSE(profiles_in(whole.substr(0, at)));
    std::string changed = whole;
    changed[at] ^= 0x10;
    CHECK_FALSE(profiles_in(changed));
  }
}

TEST_CASE("damage under a right checksum gives an error or a sound profile") {
  const Profile profile = varied_window({}, 1).profiles.at(0);
  const history::Part part = history::stacks_of(profile);
  // At this level, nearly every byte is stored as it is.
  history::SectionPacker packer(-1000);
  const std::array whole = {must(history::encode_stacks(profile, part, packer)),
                            must(history::encode_samples(part, packer))};
  const history::Index index{.series = {{}}};
  std::mt19937 random(1);
  size_t sound = 0;
  for (int round = 0; round < 4000; ++round) {
    auto sections = whole;
    std::string& section = sections[round % 2];
    section[random() % section.size()] = static_cast<char>(random());
    auto read = history::decode_stacks(sections[0]);
    if (!read || !history::decode_samples(sections[1], 1, *read)) continue;
    REQUIRE_FALSE(spelled_out_in_full(must(history::extract(index, {}, *read))).empty());
    ++sound;
  }
  CHECK((sound > 400 && sound < 3600));
}

TEST_CASE("a file's name is read back only as it is written") {
  for (const history::FileName name : {history::FileName{7, WallTime(Duration(5)), Duration(9)},
                                       {7, WallTime(Duration(5)), Duration(9), 60}}) {
    CHECK(history::FileName::parse(name.text()) == name);
  }
  CHECK_FALSE(history::FileName::parse(
      GENERATE("0000000007-0000000007_5_9.block", "0000000007-0000000006_5_9.block", "7_5_9.window",
               "0000000007_5_9.block", "0000000007_5_9223372036854775807.window", "__.window")));
}

}  // namespace wick::test
