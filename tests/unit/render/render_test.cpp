#include <random>

#include "base/text.hpp"
#include "profile/builder.hpp"
#include "render/csv.hpp"
#include "render/text_report.hpp"
#include "support/catch.hpp"
#include "terminal/width.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

void add_named(ProfileBuilder& builder, std::string_view names, int64_t value) {
  std::vector<FrameId> stack;
  for (const auto name : split(names, ';')) stack.push_back(builder.frame(name));
  builder.add(stack, value);
}

std::string drawn(const ProfileBuilder& builder, size_t columns, size_t top = 10) {
  Profile profile = builder.profile();
  profile.start = WallTime(1777734000s);
  profile.duration = 15min;
  const auto report = make_report(profile, query::describe_profile(profile), {.top = top});
  return render::text_report(report, {columns}, "my-api");
}

}  // namespace

TEST_CASE("the report has the documented layout") {
  ProfileBuilder builder;
  add_named(builder, "handleRequest;db.query", 381'000'000'000);
  add_named(builder, "handleRequest", 243'000'000'000);
  add_named(builder, "gc", 376'000'000'000);
  CHECK(drawn(builder, 80, 2) ==
        "my-api · profile · 2026-05-02T15:00:00Z → 2026-05-02T15:15:00Z\n"
        "\n"
        "▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇  100.0%  total\n"
        " ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇              62.4%   handleRequest\n"
        "  ▇▇▇▇▇▇▇▇▇▇▇▇                     38.1%    db.query\n"
        " ▇▇▇▇▇▇▇▇▇▇▇▇                      37.6%   gc\n"
        "\n"
        "Top 2 by self time\n"
        "   #  SELF %  TOTAL %  FRAME\n"
        "   1   38.1%    38.1%  db.query\n"
        "   2   37.6%    37.6%  gc\n"
        "\n"
        "window 15m · total 16m40s · 1.11 cores\n");
}

TEST_CASE("a deep stack shows where it divides") {
  std::string trunk = "java";
  for (int i = 0; i < 900; ++i) trunk += fmt::format(";filter{}", i);
  ProfileBuilder builder;
  add_named(builder, trunk + ";parse", 7);
  add_named(builder, trunk + ";write", 3);
  CHECK_THAT(drawn(builder, 80, 1),
             Contains("… 896 frames") && Contains("filter899") && Contains("write"));
}

TEST_CASE("no line is wider than the terminal or holds a control character") {
  const size_t columns = GENERATE(30, 47, 80, 200);
  std::mt19937 random(columns);
  const std::vector<std::string> pieces = {
      "std::vector<int>::", "关键路径", "😀", "e\u0301", "\x1b[2J", "\u202e", "\xff", "\n"};
  std::vector<std::string> names(6);
  for (std::string& name : names) {
    for (size_t n = 1 + random() % 30; n > 0; --n) name += pieces[random() % pieces.size()];
  }
  ProfileBuilder builder;
  for (int stack = 0; stack < 40; ++stack) {
    std::string path = "app";
    for (size_t n = random() % 60; n > 0; --n) path += ";" + names[random() % 9 % names.size()];
    add_named(builder, path, 1 + static_cast<int64_t>(random() % 100));
  }
  const std::string text = drawn(builder, columns);
  CHECK(split(text, '\n').size() < 65);
  for (const auto line : split(text, '\n')) {
    CHECK(display_width(line) <= columns);
    CHECK(printable(line) == line);
  }
}

TEST_CASE("width counts columns, and shortening keeps both ends") {
  CHECK(display_width("a关😀e\u0301") == 6);
  CHECK(shorten("db::Table::scan", 10) == "db:…::scan");
  CHECK(shorten("关键路径函数", 8) == "关…函数");
  CHECK(shorten("cmd/compile/ssa.Compile", 16) == "…/ssa.Compile");
  CHECK(shorten("关键", 1) == "…");
}

TEST_CASE("a CSV cell is never a formula") {
  CHECK(render::csv_cell("operator+") == "operator+");
  CHECK(render::csv_cell("=1+1") == "'=1+1");
  CHECK(render::csv_cell(" @x") == " '@x");
  CHECK(render::csv_cell("\t-1") == "\\x09-1");
  CHECK(render::csv_cell("a;=b,\"c\"") == "\"a;'=b,\"\"c\"\"\"");
}

}  // namespace wick::test
