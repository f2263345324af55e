#include "profile/stack_trie.hpp"

#include <random>
#include <set>

#include "support/catch.hpp"

namespace wick {

TEST_CASE("a trie's table has each stack once, and each call once") {
  std::minstd_rand random(GENERATE(1, 2, 3));
  StackTrie trie;
  std::vector<std::vector<FrameId>> stacks(GENERATE(0, 1, 2000));
  std::vector<StackTrie::Leaf> leaves;
  std::set<std::vector<FrameId>> calls;
  for (std::vector<FrameId>& stack : stacks) {
    StackTrie::Leaf leaf{.depth = static_cast<uint32_t>(random() % 9)};
    while (stack.size() < leaf.depth) {
      const FrameId frame = stack.emplace_back(random() % 3);
      const auto known = trie.find(leaf.node, frame);
      REQUIRE(known.has_value() != calls.insert(stack).second);
      leaf.node = trie.child(leaf.node, frame);
      REQUIRE(known.value_or(leaf.node) == leaf.node);
    }
    leaves.push_back(leaf);
  }
  std::vector<StackId> ids;
  const StackTable table = std::move(trie).to_table(leaves, ids);
  CHECK(table.size() == std::set(stacks.begin(), stacks.end()).size());
  CHECK(table.frames().size() == calls.size());
  std::vector<FrameId> expanded;
  for (size_t at = 0; at < stacks.size(); ++at) {
    table.expand(ids[at], expanded);
    REQUIRE(expanded == stacks[at]);
  }
}

}  // namespace wick
