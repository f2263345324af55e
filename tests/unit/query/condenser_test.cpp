#include "query/condenser.hpp"

#include <random>

#include "history/part.hpp"
#include "pyroscope/configuration.hpp"
#include "query/merger.hpp"
#include "query/report.hpp"
#include "support/catch.hpp"

namespace wick {
namespace {

// Of three origins. Two of the application's have one name.
FrameText function(size_t number, uint32_t line) {
  static constexpr std::array names = {"f0", "f1", "f2", "f3", "f4",  "f5",
                                       "f6", "f7", "f8", "f9", "f10", "f10"};
  if (number < 3) return {.name = names.at(number), .line = line, .kind = FrameKind::Interpreter};
  const std::string_view own = number == 11 ? "/app/b.py" : "/app/a.py";
  return {.name = names.at(number),
          .file = number < 7 ? "/site-packages/c.py" : own,
          .line = line,
          .kind = FrameKind::Python};
}

Profile random_part(unsigned seed, int stacks, const std::string& type) {
  std::minstd_rand random(seed);
  ProfileBuilder builder;
  for (int count = 0; count < stacks; ++count) {
    std::vector<FrameId> stack(1 + random() % 9);
    for (FrameId& frame : stack) {
      frame = builder.frame(function(random() % 12, 1 + random() % 2));
    }
    builder.add(stack, 1 + static_cast<int64_t>(random() % 1000));
  }
  Profile profile = std::move(builder).finish();
  profile.value_type.type = TypeName(type);
  return profile;
}

void front_coded(const std::vector<Profile>& profiles, const auto& visit) {
  for (const Profile& profile : profiles) {
    const history::Part part = history::stacks_of(profile);
    std::vector<int64_t> values(part.stacks.size());
    for (const history::StoredSample& sample : part.profiles[0].samples)
      values[sample.stack] = sample.value;
    REQUIRE(visit({Names::of(profile), part.stacks, values}));
  }
}

auto figures_of(const std::vector<query::TopRow>& rows) {
  std::vector<std::tuple<std::string, uint32_t, int64_t, int64_t>> figures;
  figures.reserve(rows.size());
  for (const auto& [site, self, total] : rows)
    figures.emplace_back(site.name, site.line, self, total);
  return figures;
}

auto figures_of(const query::HotLines& lines) {
  std::vector<query::TopRow> all;
  for (const auto& [function, rows] : lines) all.insert(all.end(), rows.begin(), rows.end());
  return figures_of(all);
}

query::Report report_of(const query::Selected& selected, const query::ReportOptions& options) {
  return query::make_report(selected.profile, {}, options, selected.digest);
}

auto figures_of(const query::FlameTree& tree, bool with_lines) {
  std::vector<std::tuple<uint32_t, std::string, int64_t, int64_t, uint32_t>> figures;
  figures.reserve(tree.nodes.size());
  for (const query::FlameNode& node : tree.nodes) {
    figures.emplace_back(node.depth, tree.sites[node.site].name, node.self, node.total,
                         with_lines ? tree.places[node.place].line : 0);
  }
  return figures;
}

TEST_CASE("condensed parts show what their whole sum would") {
  const auto detail = GENERATE(query::Detail::Functions, query::Detail::Lines);
  const auto frames = GENERATE(query::Frames::All, query::Frames::Language, query::Frames::Own);
  const query::View view{
      {.top = 100, .max_nodes = 2000, .detail = detail, .locations = true, .frames = frames},
      *query::StackFilter::compile({.focus = "f1", .hide = "^f3$"})};
  query::Condenser condenser(view);
  query::Merger merger;
  std::vector<Profile> parts;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    REQUIRE(merger.add(parts.emplace_back(
        random_part(seed, frames == query::Frames::All ? 15'000 : 3000, "offcpu"))));
  }
  const bool can_be_read_twice = GENERATE(false, true);
  if (can_be_read_twice) {
    front_coded(parts,
                [&](const query::WeightedStacks& stacks) { return condenser.preview(stacks); });
    front_coded(parts, [&](const query::WeightedStacks& stacks) { return condenser.add(stacks); });
  } else {
    for (const Profile& part : parts) REQUIRE(condenser.add(part));
  }
  Profile whole = std::move(merger).finish({}).profile;
  const int64_t unfiltered = whole.total();
  view.filter.apply(whole);
  const query::Report expected = report_of({whole}, view.options);

  const query::Selected condensed = std::move(condenser).finish();
  REQUIRE(condensed.digest);
  const query::Report report = report_of(condensed, view.options);
  CHECK(figures_of(report.top) == figures_of(expected.top));
  CHECK(figures_of(report.lines.value_or(query::HotLines())) ==
        figures_of(expected.lines.value_or(query::HotLines())));
  CHECK(figures_of(report.callers) == figures_of(expected.callers));
  CHECK(figures_of(report.caller_lines) == figures_of(expected.caller_lines));
  CHECK(condensed.profile.total() == whole.total());
  CHECK(condensed.metadata.unfiltered_total == unfiltered);
  CHECK(condensed.metadata.warnings.empty());
  // Nodes of the least width that is shown may tie.
  const auto widest = [&](const query::FlameTree& tree) {
    const int64_t least = std::ranges::min(tree.nodes, {}, &query::FlameNode::total).total;
    auto figures = figures_of(tree, can_be_read_twice);
    std::erase_if(figures, [&](const auto& node) { return std::get<3>(node) == least; });
    return figures;
  };
  CHECK(widest(report.flame) == widest(expected.flame));
  CHECK(query::flame_tree(condensed.profile, detail, SIZE_MAX).pruned ==
        (frames == query::Frames::All));
}

TEST_CASE("one dominant stack hides no call that a graph has room for") {
  // The first has few enough calls for all to be shown, and the second has too many to hold.
  std::vector<Profile> parts = {random_part(1, GENERATE(1000, 250'000), "cpu")};
  parts[0].samples[0].value = 1'000'000'000'000;
  query::Condenser condenser({});
  front_coded(parts,
              [&](const query::WeightedStacks& stacks) { return condenser.preview(stacks); });
  front_coded(parts, [&](const query::WeightedStacks& stacks) { return condenser.add(stacks); });
  const auto graph_of = [](const query::Selected& selected) {
    return figures_of(report_of(selected, {.max_nodes = 8000}).flame, true);
  };
  const query::Selected condensed = std::move(condenser).finish();
  CHECK(graph_of(condensed) == graph_of({parts[0]}));
}

TEST_CASE("lines that come from some samples are scaled to their function") {
  query::Condenser condenser({{.locations = true}});
  ProfileBuilder builder;
  const FrameId main = builder.frame("main", "a.c", 3);
  builder.add(std::array{main, builder.frame("work", "a.c", 7)}, 2);
  builder.add(std::array{main, builder.frame("work", "a.c", 8)}, 1);
  const Profile some = std::move(builder).finish();
  const pyroscope::CallTree tree{{"", "main", "work"}, {{}, {1, 1, 100}, {2, 2, 900}}};
  REQUIRE(condenser.add(tree, query::TreeFrames(some), {}));
  condenser.estimate_lines(some);
  const query::Report report = report_of(std::move(condenser).finish(), {.locations = true});
  using Rows = std::vector<std::tuple<std::string, uint32_t, int64_t, int64_t>>;
  CHECK(figures_of(report.lines.value_or(query::HotLines())) ==
        Rows{{"main", 3, 0, 1000}, {"work", 7, 600, 600}, {"work", 8, 300, 300}});
  CHECK(figures_of(report.caller_lines) == Rows{{"work", 7, 600, 600}, {"work", 8, 300, 300}});
  CHECK(report.flame.places[report.flame.nodes.back().place].line == 7);
}

TEST_CASE("a damaged tree is refused wherever it is cut") {
  using namespace std::string_view_literals;
  const std::string_view bytes = "\0\0\1\4main\2\2\1a\3\0\5other\4\0"sv;
  const auto tree = pyroscope::read_call_tree(bytes);
  REQUIRE(tree);
  CHECK(tree->nodes.size() == 4);
  CHECK(tree->has_other);
  for (size_t size = 0; size < bytes.size(); ++size) {
    CHECK_FALSE(pyroscope::read_call_tree(bytes.substr(0, size)));
  }
}

TEST_CASE("a server's storage and reach are read from its configuration") {
  using namespace std::chrono_literals;
  const std::string limits =
      "a: b\nlimits:\n    max_query_lookback: 1w\n    retention_period: 2d\n"
      "    compactor_blocks_retention_period: 0s\n    reject_older_than: 0s\n";
  const auto first = pyroscope::parse_configuration(limits);
  CHECK((!first.index_lags && first.reach == 168h && !first.oldest_push));
  const auto dual = pyroscope::parse_configuration(limits + "architecture_storage: v1-v2-dual\n");
  CHECK((dual.index_lags && dual.reach == 48h && dual.reach_setting == "retention_period"));
  CHECK(pyroscope::parse_configuration(limits + "    enable_query_backend: true\n").index_lags);
  const auto page = pyroscope::parse_configuration("<html>");
  CHECK((!page.is_known && page.index_lags));
}

}  // namespace
}  // namespace wick
