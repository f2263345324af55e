#include <fcntl.h>

#include <random>

#include "base/budget.hpp"
#include "base/byte_reader.hpp"
#include "base/files.hpp"
#include "base/flat_cache.hpp"
#include "base/lru.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

TEST_CASE("malformed UTF-8 is repaired and valid text is kept") {
  CHECK(repair_utf8("größe 🔥") == "größe 🔥");
  CHECK(repair_utf8("a\xFFz") == "a�z");
  CHECK(repair_utf8("\xC0\x80") == "��");
  CHECK(repair_utf8("\xED\xA0\x80") == "���");
  CHECK(repair_utf8("cut\xE2\x82") == "cut��");
  CHECK(cut_utf8("aé", 2) == "a");

  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes(random() % 12, ' ');
    for (char& byte : bytes) byte = static_cast<char>(random());
    REQUIRE(repair_utf8(repair_utf8(bytes)) == repair_utf8(bytes));
  }
}

TEST_CASE("control characters cannot reach a terminal") {
  CHECK(printable("a\x1b[2J\n") == "a\\x1b[2J\\x0a");
  CHECK(printable("\xC2\x9B") == "\\u009b");
}

TEST_CASE("durations are read and written") {
  CHECK(must(parse_duration("1h30m")) == 90min);
  CHECK(must(parse_duration("1.5s")) == 1500ms);
  CHECK(must(parse_duration("7d")) == 168h);
  for (const char* bad : {"", "15", "s", "-1s", "1x", "1..2s", "999999999d"}) {
    CHECK_FALSE(parse_duration(bad));
  }
  CHECK(format_duration(168h) == "168h");
  CHECK(format_duration(90s) == "1m30s");
  CHECK(format_utc(WallTime(1777734000s)) == "2026-05-02T15:00:00Z");
}

TEST_CASE("a byte reader fails for good once it runs out") {
  ByteReader reader(
      "\xE5\x8E\x26\x7F"
      "ab\0\x01"sv);
  CHECK(reader.uleb128() == 624485);
  CHECK(reader.sleb128() == -1);
  CHECK(reader.c_string() == "ab");
  CHECK(reader.read<uint32_t>() == 0);
  CHECK_FALSE(reader.ok());
  CHECK(reader.read<uint8_t>() == 0);
}

TEST_CASE("a file is opened inside its root only, and only if it is regular") {
  const Scratch scratch;
  scratch.write("secret", "outside");
  scratch.write("root/secret", "inside");
  scratch.run("ln -s ../secret root/up && ln -s /secret root/absolute && mkfifo root/fifo");
  const Fd root = must(open_file(scratch.path("root"), O_PATH));
  for (const char* name : {"up", "absolute", "../secret"}) {
    CHECK(must(read_all(must(open_regular_in_root(root.get(), name)).get(), 100)) == "inside");
  }
  CHECK(open_regular_in_root(root.get(), "fifo").error().kind == ErrorKind::Invalid);
  CHECK(read_file(scratch.path("secret"), 3).error().kind == ErrorKind::Invalid);
  CHECK(read_file(scratch.path("absent"), 3).error().kind == ErrorKind::Gone);
}

TEST_CASE("a full cache forgets what was used least recently") {
  Lru<int, int> cache(2);
  cache.insert(1, 10);
  cache.insert(2, 20);
  CHECK(*cache.find(1) == 10);
  cache.insert(3, 30);
  CHECK(cache.find(2) == nullptr);
  CHECK(cache.find(1) != nullptr);
  CHECK(cache.size() == 2);
}

TEST_CASE("a cache that is swept has room again and keeps its order") {
  Lru<int, int> cache(3);
  for (int key = 1; key <= 3; ++key) cache.insert(key, 10 * key);
  cache.erase_if([](int key, int value) { return key == 2 && value == 20; });
  CHECK(cache.find(2) == nullptr);
  cache.insert(4, 40);
  CHECK(cache.size() == 3);
  cache.insert(5, 50);
  CHECK(cache.find(1) == nullptr);
  CHECK(cache.find(3) != nullptr);
}

TEST_CASE("a cache forgets what a plain list in order of use would") {
  struct Listed {
    int key;
    bool is_used;
  };
  std::vector<Listed> listed;  // the oldest first
  Lru<int, int> cache(5);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const int key = static_cast<int>(random() % 9);
    const auto action = random() % 8;
    const auto take_out = [&] {
      return std::erase_if(listed, [key](const Listed& each) { return each.key == key; }) != 0;
    };
    if (action == 0) {
      cache.sweep_if([key](int other, int /*value*/) { return other != key; });
      std::erase_if(listed, [key](const Listed& each) { return !each.is_used && each.key != key; });
      for (Listed& each : listed) each.is_used = false;
    } else if (action == 1) {
      cache.erase(key);
      take_out();
    } else if (action < 5) {
      const bool was_there = take_out();
      REQUIRE((cache.find(key) != nullptr) == was_there);
      if (was_there) listed.push_back({key, true});
    } else {
      cache.insert(key, -key);
      take_out();
      if (listed.size() == 5) listed.erase(listed.begin());
      listed.push_back({key, true});
    }
    REQUIRE(cache.size() == listed.size());
  }
}

TEST_CASE("a budget allows its burst at once, and then its share of the time") {
  const SteadyTime start(1h);
  Budget budget(10, 500ms);
  CHECK(budget.available(start) == 500ms);
  budget.charge(start, 500ms);
  CHECK(budget.ready_at() == start);
  budget.charge(start, 100ms);
  CHECK(budget.ready_at() == start + 1s);
  CHECK(budget.available(start) == 0s);
  CHECK(budget.available(start + 3s) == 200ms);
  CHECK(budget.available(start + 1h) == 500ms);
}

TEST_CASE("a flat cache keeps what is in use and stays within its capacity") {
  FlatCache<int, int> cache(8);
  cache.insert(0, 7);
  for (int key = 1; key <= 100; ++key) {
    cache.insert(key, -key);
    REQUIRE(cache.find(0) != nullptr);
  }
  CHECK(*cache.find(0) == 7);
  CHECK(*cache.find(100) == -100);
  for (int key = 1; key <= 92; ++key) CHECK(cache.find(key) == nullptr);
  cache.clear();
  CHECK(cache.find(0) == nullptr);
}

}  // namespace wick::test
