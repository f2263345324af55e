#include <array>

#include "formats/folded.hpp"
#include "profile/builder.hpp"
#include "query/condenser.hpp"
#include "query/diff.hpp"
#include "query/rounding.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using query::Detail;

// Line 5 of `work` is four frames, which together outweigh its line 6.
Profile work_in_variants() {
  const FrameText plain = {"work", "w.c", 5, 1, 3, "/bin/app", "aa"};
  std::array<FrameText, 4> variants = {plain, plain, plain, plain};
  variants[1].column = 9;
  variants[2].build_id = "bb";
  variants[3].is_inlined = true;
  ProfileBuilder builder;
  const FrameId root = builder.frame(FrameText{.name = "app", .kind = FrameKind::Process});
  const FrameId call = builder.frame(FrameText{.name = "read", .kind = FrameKind::Kernel});
  for (const FrameText& variant : variants)
    builder.add(std::array{root, builder.frame(variant), call}, 10);
  builder.add(std::array{root, builder.frame("work", "w.c", 6), call}, 30);
  Profile profile = std::move(builder).finish();
  profile.value_type.type = ProfileType::OffCpu;
  return profile;
}

}  // namespace

TEST_CASE("frames that differ only in build, column or inlining are one row, node and line") {
  const Profile profile = work_in_variants();
  CHECK(formats::write_folded(profile) == "app;work;read 70\n");
  CHECK(query::top_table(profile, Detail::Functions).size() == 3);
  const query::HotLines hot = query::hot_lines(query::top_table(profile, Detail::Lines));
  REQUIRE(hot.at("work").size() == 2);
  CHECK(hot.at("work")[0].total == 40);
  CHECK(query::make_report(profile, {}, {.detail = Detail::Lines}).callers.size() == 2);
  CHECK(query::flame_tree(profile, Detail::Lines, 100).nodes.size() == 6);
  const query::FlameTree tree = query::flame_tree(profile, Detail::Functions, 100);
  REQUIRE(tree.nodes.size() == 4);
  CHECK(tree.places[tree.nodes[2].place].line == 5);

  const auto side = [&] {
    return query::Side{.selected = {profile, query::describe_profile(profile)}};
  };
  const query::Diff diff =
      must(query::compare({side(), side()}, query::Measure::Share, {.detail = Detail::Lines}));
  CHECK(diff.changes.size() == 4);
  CHECK(diff.nodes.size() == 6);
}

TEST_CASE("such frames are rounded as one") {
  Profile profile = work_in_variants();
  profile.samples = query::converted_samples(profile, [](int64_t value) { return value / 15; });
  CHECK(profile.total() == 40 / 15 + 30 / 15);
}

TEST_CASE("kinds survive condensing, and a name that has two is still one node") {
  const Detail detail = GENERATE(Detail::Functions, Detail::Lines);
  query::Condenser condenser({{.detail = detail}});
  Profile inferred = work_in_variants();
  for (Frame& frame : inferred.frames) frame.kind = FrameKind::Native;
  must(condenser.add(inferred));
  must(condenser.add(work_in_variants()));
  const query::Selected condensed = std::move(condenser).finish();
  const query::Report report =
      query::make_report(condensed.profile, {}, {.detail = detail}, condensed.digest);
  CHECK(report.top.at(0).site.kind == FrameKind::Kernel);
  const query::FlameTree& tree = report.flame;
  CHECK(tree.nodes.size() == (detail == Detail::Lines ? 6 : 4));
  CHECK(tree.sites[tree.nodes.back().site].kind == FrameKind::Kernel);
}

TEST_CASE("a frame's kind decides, however its name is spelled") {
  ProfileBuilder builder;
  const std::array stack = {
      builder.frame(FrameText{.name = "app", .kind = FrameKind::Process}),
      builder.frame(
          FrameText{.name = "[idle]", .file = "/app/odd.js", .kind = FrameKind::JavaScript}),
      builder.frame(FrameText{.name = "helper (x.py)", .kind = FrameKind::Native}),
      builder.frame(FrameText{.name = "schedule", .kind = FrameKind::Kernel})};
  builder.add(stack, 7);
  Profile profile = std::move(builder).finish();
  profile.value_type.type = ProfileType::OffCpu;
  must(query::StackFilter::compile({.hide_idle = true})).apply(profile);
  CHECK(query::make_report(profile, {}, {}).callers.at(0).site.name == "[idle]");
  CHECK(query::packages_of(query::flame_tree(profile, Detail::Functions, 100)) ==
        std::vector<std::string>{"", "", "odd.js", "", "kernel"});
}

}  // namespace wick::test
