#include "query/deploys.hpp"

#include "formats/folded.hpp"
#include "formats/spelling.hpp"
#include "history/store.hpp"
#include "query/history_source.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

// One letter for each window of 15 s: the version that had samples in it, or '.' for none.
struct Track {
  std::string windows;
  std::string instance = "one";
  std::string stack = "shop;main;work";
  ProfileType type = ProfileType::Cpu;
};

const std::string helper = "gzip;main;deflate";

struct Releases {
  explicit Releases(const std::vector<Track>& tracks) {
    const auto store = must(history::Store::open(scratch.path(), {}));
    for (size_t i = 0; i < tracks.front().windows.size(); ++i) {
      Window window{start + i * 15s, 15s};
      for (const Track& track : tracks) {
        const char letter = track.windows.at(i);
        if (letter == '.') continue;
        Profile& profile =
            window.profiles.emplace_back(must(formats::read_folded(track.stack + " 100")));
        formats::infer_from_spelling(profile);
        profile.labels = {{"service_name", "shop"},
                          {"instance", track.instance},
                          {"version", letter == '?' ? "unknown" : std::string(1, letter)}};
        profile.value_type = {track.type, "nanoseconds", 1};
        profile.start = window.start;
        profile.duration = window.duration;
      }
      if (!window.profiles.empty()) must(store->append(window, false));
    }
  }

  // "a>b@4" is a deploy of b in the fifth window.
  std::string deploys(ProfileType type = ProfileType::Cpu, Duration from = -1h) const {
    std::string text;
    const query::Selector selector{"shop", type, {}, {start + from, start + 1h}};
    for (const auto& each : must(find_deploys(query::HistorySource(scratch.path()), selector))) {
      text += fmt::format("{}{}>{}@{}", text.empty() ? "" : " ", each.previous_version,
                          each.version, (each.time - start + 1s) / 15s);
    }
    return text;
  }

  Scratch scratch;
  WallTime start{1'700'000'000s};
};

std::string deploys_in(const std::vector<Track>& tracks) {
  return Releases(tracks).deploys();
}

}  // namespace

TEST_CASE("a deploy and a rollback are found, however short each version ran") {
  CHECK(deploys_in({{"aaaaabbbbb"}}) == "a>b@5");
  CHECK(deploys_in({{"ab"}}) == "a>b@1");
  CHECK(deploys_in({{"a....b"}}) == "a>b@5");
  CHECK(deploys_in({{"aaaaabbbaaaaa"}}) == "a>b@5 b>a@8");
  CHECK(deploys_in({{"aaaaaaaaaaaabaaaaaaa"}}) == "a>b@12 b>a@13");
  CHECK(deploys_in({{"aaaabbbbaaaacccc"}}) == "a>b@4 b>a@8 a>c@12");
  CHECK(deploys_in({{"aaaa......"}, {"....bbbbbb", "one", "renamed;main;work"}}) == "a>b@4");
}

TEST_CASE("a rolling deploy is one deploy, and so is a canary") {
  CHECK(deploys_in({{"aaaabbbbbbbbbbbb"}, {"aaaaaaaaaaaabbbb", "two"}}) == "a>b@4");
  CHECK(deploys_in({{"aaaaaaaaaaaaaaaa"}, {"......bbbbbbbbbb", "two"}}) == "a>b@6");
  CHECK(deploys_in({{"aaaaaaaaaaaaaaaa"}, {"......bbbbbbbbbb"}}) == "a>b@6");
  CHECK(deploys_in({{"aaaaaaaaaaaaaaaa"}, {"aaaabbbbbaaaaaaa", "two"}}) == "a>b@4 b>a@9");
  // The canary was taken away, so the next version replaces the old one.
  CHECK(deploys_in({{"aaaaaaaaaaaaccccc"}, {"...bbbb..........", "two"}}) == "a>b@3 a>c@12");
}

TEST_CASE("restarts, scaling and idle hosts are no deploys") {
  CHECK(deploys_in({{"aaaa......aaaaaa"}, {".....aaaaaaa....", "two"}}).empty());
  CHECK(deploys_in({{"aaaaaaaaaaaaaaaaaaaa"}, {"bbbbb......bbbb.....", "two"}}).empty());
  CHECK(deploys_in({{"aaaaa.......aaaaa..."}, {"bbbbbbbbbbbbbb.....b", "two"}}).empty());
}

TEST_CASE("a helper with a version of its own is no deploy") {
  for (const char* windows : {"....hh..........", "..h...h...h...h.", ".....hhhhhhhhhhh",
                              "...............h", "h......hhh..iii."}) {
    INFO(windows);
    CHECK(deploys_in({{"aaaaaaaaaaaaaaaa"}, {windows, "one", helper}}).empty());
    CHECK(deploys_in({{"aaaaaaaaabbbbbbb"}, {windows, "one", helper}}) == "a>b@9");
  }
  CHECK(deploys_in({{"a.......a......a...."}, {"....h......h.......h", "one", helper}}).empty());
  CHECK(deploys_in({{"aaaaa..bbbb..aaaaa"}, {"hhhhhhhhhhhhhhhhhh", "one", helper}}) ==
        "a>b@7 b>a@13");
  // It runs before each start.
  CHECK(deploys_in({{"aaaaa.aaaaa.bbbbb"}, {".....h.....h.....", "one", helper}}) == "a>b@12");
  // Both are Python, but they start in different scripts.
  CHECK(deploys_in({{"aaaaaaaaaaaa", "one", "python3;<module> (shop.py);work (shop.py)"},
                    {".....hhhhhhh", "one", "python3;<module> (mail.py);send (mail.py)"}})
            .empty());
  // gunicorn's master started just before a window's end, and its workers took a title.
  CHECK(deploys_in({{".wwwwwwwwwww", "one", "gunicorn: worke;main"},
                    {"m...........", "one", "gunicorn;main"}})
            .empty());
}

TEST_CASE("a version that is not known is a deploy only once another follows") {
  CHECK(deploys_in({{"aaaa????aaaa"}}).empty());
  CHECK(deploys_in({{"aaaa????bbbb"}}) == "unknown>b@8");
}

TEST_CASE("a deploy has one time for every type and range") {
  const Releases releases(
      {{"aaaaaabbbbbb"}, {".a.........b", "one", "shop;lock", ProfileType::Contention}});
  CHECK(releases.deploys(ProfileType::Contention) == "a>b@6");
  CHECK(releases.deploys(ProfileType::Cpu, 80s + 700ms) == "a>b@6");
  CHECK(releases.deploys(ProfileType::Cpu, 100s).empty());
}

TEST_CASE("the lack of a deploy comes with a remedy") {
  const Releases releases({{"aaabbb"}});
  query::Selector selector{"shop", {}, {}, {releases.start, releases.start + 40s}};
  const query::HistorySource source(releases.scratch.path());
  CHECK_THAT(explain_no_deploy(source, selector).value().message, Catch::Contains("--around"));
  selector.labels["version"] = "a";
  const Error error = explain_no_deploy(source, selector).value();
  CHECK_THAT(error.message, Catch::Contains("filter version=a"));
  CHECK(std::get<std::string>(error.details.at("from")) == format_utc(releases.start));
}

}  // namespace wick::test
