#include "query/analysis.hpp"

#include <random>

#include "base/nearest.hpp"
#include "formats/folded.hpp"
#include "profile/builder.hpp"
#include "query/filter.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using query::Detail;

std::string rows_text(const std::vector<query::TopRow>& rows) {
  std::string text;
  for (const auto& row : rows) {
    text += fmt::format("{}:{} {}/{} ", row.site.name, row.site.line, row.self, row.total);
  }
  return text;
}

// The stacks that a tree stands for, as folded text.
std::string unfolded(const query::FlameTree& tree) {
  std::vector<std::string> paths;
  std::string text;
  for (const query::FlameNode& node : tree.nodes) {
    paths.resize(node.depth);
    paths.push_back(node.depth == 0 ? "" : paths.back() + ";" + tree.sites[node.site].name);
    text += fmt::format("{} {}\n", paths.back(), node.self);
  }
  return formats::write_folded(must(formats::read_folded(text)));
}

}  // namespace

TEST_CASE("recursion counts once, and lines count apart only when asked") {
  ProfileBuilder builder;
  const FrameId call = builder.frame("fib", "f.c", 3);
  builder.add(std::vector{builder.frame("main"), call, call, builder.frame("fib", "f.c", 2)}, 6);
  builder.add(std::vector{builder.frame("main"), call}, 1);
  CHECK(rows_text(top_table(builder.profile(), Detail::Functions)) == "fib:0 7/7 main:0 0/7 ");
  CHECK(rows_text(top_table(builder.profile(), Detail::Lines, 2)) == "fib:2 6/6 fib:3 1/7 ");
}

TEST_CASE("a flame tree holds exactly the profile, or its widest nodes") {
  std::mt19937 random(GENERATE(1, 2, 3));
  std::string text;
  for (int stack = 0; stack < 300; ++stack) {
    for (size_t depth = 1 + random() % 7; depth > 0; --depth)
      text += fmt::format("f{};", random() % 4);
    text += fmt::format(" {}\n", 1 + random() % 50);
  }
  const Profile profile = must(formats::read_folded(text));
  const auto whole = flame_tree(profile, Detail::Functions, SIZE_MAX);
  CHECK_FALSE(whole.pruned);
  CHECK(unfolded(whole) == formats::write_folded(profile));

  const auto widths = [](const query::FlameTree& tree) {
    std::vector<int64_t> totals;
    totals.reserve(tree.nodes.size());
    for (const auto& node : tree.nodes) totals.push_back(node.total);
    std::ranges::sort(totals, std::greater());
    return totals;
  };
  const auto pruned = flame_tree(profile, Detail::Functions, 20);
  auto widest = widths(whole);
  widest.resize(20);
  CHECK(pruned.pruned);
  CHECK(widths(pruned) == widest);
}

TEST_CASE("focus and hide act on whole stacks and leave no names behind") {
  Profile profile = must(formats::read_folded("a;db::get;x 1\na;db::put;gc 2\na;private 4\n"));
  must(query::StackFilter::compile({"^db::", "gc"})).apply(profile);
  CHECK(formats::write_folded(profile) == "a;db::get;x 1\n");
  CHECK(std::ranges::count(profile.strings, "private") == 0);
  CHECK(query::StackFilter::compile({"(*conn"}).error().kind == ErrorKind::Invalid);
}

TEST_CASE("the nearest name allows for slips, case and a missing prefix") {
  const std::vector<std::string> names = {"to", "top", "shop/checkout", "chronyd", "nginx"};
  CHECK(nearest("tpo", names) == "top");
  CHECK(nearest("NGNIX", names) == "nginx");
  CHECK(nearest("checkout", names) == "shop/checkout");
}

}  // namespace wick::test
