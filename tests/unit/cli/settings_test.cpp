#include "cli/settings.hpp"

#include <cstdlib>

#include "cli/command_line.hpp"
#include "cli/config_file.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;
using Words = std::vector<std::string>;

struct EveryKind {
  enum class Protocol { Push, Ingest };
  struct Plan {
    std::string name;
    Duration retention{};
  };

  EveryKind() {
    settings.integer("test-rate", rate, 1, 1000, "");
    settings.duration("interval", interval, 1s, 1h, "");
    settings.bytes("max-size", size, 1, uint64_t{1} << 40, "");
    settings.boolean("verify", verify, "");
    settings.choice("protocol", protocol, {{"push", Protocol::Push}, {"ingest", Protocol::Ingest}},
                    "");
    settings.list("test-type", types, "");
    settings.labels("label", labels, "").own_table_only();
    settings.integer("pin", pin, 0, 9999, "").secret();
    settings.positional("NAME", name, "");
    settings.trailing(command, "");
    settings.tables("plan", [this](std::string_view entry, cli::Settings& keys) {
      keys.duration("retention", plans.emplace_back(Plan{std::string(entry)}).retention, 1h, 999h,
                    "");
    });
  }
  ~EveryKind() {
    unsetenv("WICK_TEST_RATE");
    unsetenv("WICK_TEST_TYPE");
  }

  Result<> load(const Words& arguments, std::string_view file = "") {
    TRY(apply_command_line(settings, arguments));
    TRY(apply_environment(settings));
    return apply_config(settings, "ours", {{"ours", config_keys(settings)}, {"theirs", {"listen"}}},
                        file, "wick.toml");
  }

  cli::Settings settings;
  int rate = 19;
  int pin = 0;
  Duration interval = 15s;
  uint64_t size = 1;
  bool verify = true;
  Protocol protocol = Protocol::Push;
  Words types = {"cpu"};
  Labels labels;
  std::string name;
  Words command;
  std::vector<Plan> plans;
};

}  // namespace

TEST_CASE_METHOD(EveryKind, "every kind of flag is read, and the command is untouched") {
  must(load({"--interval=1m30s", "--max-size", "1.5MiB", "--no-verify", "--protocol", "ingest",
             "--label", "a=b=c", "api", "--label=d=[1,2]", "--test-type", "[x,y]", "--", "ls",
             "--test-rate", "--", "", "[a,b]"}));
  CHECK(interval == 90s);
  CHECK(size == 1'572'864);
  CHECK_FALSE(verify);
  CHECK(protocol == Protocol::Ingest);
  CHECK(labels == Labels{{"a", "b=c"}, {"d", "[1,2]"}});
  CHECK(types == Words{"[x,y]"});
  CHECK(name == "api");
  CHECK(command == Words{"ls", "--test-rate", "--", "", "[a,b]"});
  CHECK_FALSE(settings.given("test-rate"));
}

TEST_CASE_METHOD(EveryKind, "a flag outranks a variable, which outranks the file") {
  const char* file = "test_rate = 3\ntest-type = ['c']\ninterval = '2s'\n[ours]\ninterval = '4s'";
  SECTION("file") {
    must(load({}, file));
    CHECK(rate == 3);
    CHECK(types == Words{"c"});
    CHECK(interval == 4s);
  }
  setenv("WICK_TEST_RATE", "2", 1);
  setenv("WICK_TEST_TYPE", "a, b", 1);
  SECTION("variable") {
    must(load({}, file));
    CHECK(rate == 2);
    CHECK(types == Words{"a", "b"});
  }
  SECTION("flag") {
    must(load({"--test-rate", "1", "--test-type", "z"}, file));
    CHECK(rate == 1);
    CHECK(types == Words{"z"});
  }
}

TEST_CASE_METHOD(EveryKind, "the file holds tables, and the keys of other commands") {
  must(load({},
            "listen = 1\nlabel = ['not=ours']\n[theirs]\nlisten = 2\n"
            "[plan.pro]\nretention = '7d'\n[plan.free]\nretention = '1d'\n"));
  CHECK(labels.empty());
  REQUIRE(plans.size() == 2);
  CHECK(plans[1].name == "pro");
  CHECK(plans[1].retention == 168h);
}

TEST_CASE_METHOD(EveryKind, "labels in the file may be a table") {
  must(load({}, "[ours.label]\nzone = 'a'\nshard = 3"));
  CHECK(labels == Labels{{"zone", "a"}, {"shard", "3"}});
}

TEST_CASE_METHOD(EveryKind, "a bad setting is named, with its place, and a secret is not shown") {
  const auto [arguments, file, expected] = GENERATE(table<Words, std::string, std::string>({
      {{"--test-rate", "0"}, "", "--test-rate: \"0\" is not a whole number from 1 to 1000"},
      {{"--test-rate", "1", "--test-rate", "2"}, "", "more than once"},
      {{"--interval", "2h"}, "", "between 1s and 1h"},
      {{"--interval"}, "", "--interval needs a value"},
      {{"--max-size", "12 parsecs"}, "", "is not a size"},
      {{"--max-size", "nan"}, "", "is not a size"},
      {{"--protocol", "otlp"}, "", "one of push, ingest"},
      {{"--label", "a"}, "", "KEY=VALUE"},
      {{"--label", "a=1", "--label", "a=2"}, "", "two values"},
      {{"a", "b"}, "", "put -- before"},
      {{"--"}, "", "no command"},
      {{"--pin", "hunter2"}, "", "--pin: not a valid"},
      {{"--pni=hunter2"}, "", "the nearest is --pin"},
      {{"a", "--pni", "hunter2"}, "", "the nearest is --pin"},
      {{"a", "--pin", "1", "hunter2"}, "", "quote"},
      {{},
       "\nintervall = '1s'",
       "wick.toml line 2: unknown key \"intervall\"; the nearest is \"interval\""},
      {{}, "[theirs]\ninterval = '1s'", "line 2: unknown key"},
      {{},
       "[[plan]]\nretension = '1d'",
       "line 2: unknown key \"retension\"; the nearest is \"retention\""},
      {{}, "plan = 3", "must be tables"},
      {{}, "interval = ['1s']", "line 1: interval must be one"},
      {{}, "max_size = 1\nmax-size = 2", "other spelling"},
      {{}, "pin = 'hunter2'", "line 1: pin: not a valid"},
      {{}, "\npin = hunter2", "line 2, column"},
      {{}, "pin = trhunter2", "not valid TOML"},
      {{}, "pin = 'a' hunter2", "not valid TOML"},
  }));
  const auto loaded = load(arguments, file);
  REQUIRE_FALSE(loaded);
  CHECK(loaded.error().kind == ErrorKind::Invalid);
  CHECK_THAT(loaded.error().message, Contains(expected) && !Contains("hun"));
}

}  // namespace wick::test
