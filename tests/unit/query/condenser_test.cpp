#include "query/condenser.hpp"

#include <random>

#include "history/part.hpp"
#include "pyroscope/configuration.hpp"
#include "query/merger.hpp"
#include "support/catch.hpp"

namespace wick {
namespace {

Profile random_part(unsigned seed, int stacks, const std::string& type) {
  std::minstd_rand random(seed);
  ProfileBuilder builder;
  for (int count = 0; count < stacks; ++count) {
    std::vector<FrameId> stack(1 + random() % 9);
    for (FrameId& frame : stack) {
      frame = builder.frame(fmt::format("f{}", random() % 12), "a.c", 1 + random() % 2);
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
  const query::View view{{.max_nodes = 2000, .detail = detail, .locations = true},
                         *query::StackFilter::compile({.focus = "f1", .hide = "^f3$"})};
  query::Condenser condenser(view);
  query::Merger merger;
  std::vector<Profile> parts;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    REQUIRE(merger.add(parts.emplace_back(random_part(seed, 15'000, "offcpu"))));
  }
  const bool can_be_read_twice = GENERATE(false, true);
  if (can_be_read_twice) {
    front_coded(parts,
                [&](const query::WeightedStacks& stacks) { return condenser.preview(stacks); });
    front_coded(parts, [&](const query::WeightedStacks& stacks) {
      return condenser.add(stacks, ProfileType::OffCpu);
    });
  } else {
    for (const Profile& part : parts) REQUIRE(condenser.add(part));
  }
  Profile whole = std::move(merger).finish({}).profile;
  const int64_t unfiltered = whole.total();
  view.filter.apply(whole);
  const query::Tables expected = query::make_tables(whole, view.options);

  const query::Selected condensed = std::move(condenser).finish();
  REQUIRE(condensed.tables);
  CHECK(figures_of(condensed.tables->rows) == figures_of(expected.rows));
  CHECK(figures_of(condensed.tables->lines) == figures_of(expected.lines));
  CHECK(figures_of(condensed.tables->callers) == figures_of(expected.callers));
  CHECK(condensed.profile.total() == whole.total());
  CHECK(condensed.metadata.unfiltered_total == unfiltered);
  CHECK(condensed.metadata.warnings.empty());
  // Nodes of the least width that is shown may tie.
  const auto widest = [&](const Profile& profile) {
    const query::FlameTree tree = query::flame_tree(profile, detail, 2000);
    const int64_t least = std::ranges::min(tree.nodes, {}, &query::FlameNode::total).total;
    auto figures = figures_of(tree, can_be_read_twice);
    std::erase_if(figures, [&](const auto& node) { return std::get<3>(node) == least; });
    return figures;
  };
  CHECK(widest(condensed.profile) == widest(whole));
  CHECK(query::flame_tree(condensed.profile, detail, SIZE_MAX).pruned);
}

TEST_CASE("one dominant stack hides no call that a graph has room for") {
  // The first has few enough calls for all to be shown, and the second has too many to hold.
  std::vector<Profile> parts = {random_part(1, GENERATE(1000, 250'000), "cpu")};
  parts[0].samples[0].value = 1'000'000'000'000;
  query::Condenser condenser({});
  front_coded(parts,
              [&](const query::WeightedStacks& stacks) { return condenser.preview(stacks); });
  front_coded(parts, [&](const query::WeightedStacks& stacks) {
    return condenser.add(stacks, ProfileType::Cpu);
  });
  const auto graph_of = [](const Profile& profile) {
    return figures_of(query::flame_tree(profile, query::Detail::Functions, 8000), true);
  };
  const Profile condensed = std::move(condenser).finish().profile;
  CHECK(graph_of(condensed) == graph_of(parts[0]));
}

TEST_CASE("lines that come from some samples are scaled to their function") {
  query::Condenser condenser({{.locations = true}});
  REQUIRE(condenser.add(pyroscope::CallTree{{"", "main", "work"}, {{}, {1, 1, 100}, {2, 2, 900}}}));
  ProfileBuilder some;
  const FrameId main = some.frame("main", "a.c", 3);
  some.add(std::array{main, some.frame("work", "a.c", 7)}, 2);
  some.add(std::array{main, some.frame("work", "a.c", 8)}, 1);
  condenser.estimate_lines(std::move(some).finish());
  const query::Selected condensed = std::move(condenser).finish();
  using Row = std::tuple<std::string, uint32_t, int64_t, int64_t>;
  CHECK(figures_of(condensed.tables->lines) ==
        std::vector<Row>{{"work", 7, 600, 600}, {"work", 8, 300, 300}, {"main", 3, 0, 1000}});
  const query::FlameTree tree = query::flame_tree(condensed.profile, query::Detail::Functions, 9);
  CHECK(tree.places[tree.nodes.back().place].line == 7);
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
