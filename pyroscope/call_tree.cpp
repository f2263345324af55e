#include "pyroscope/call_tree.hpp"

#include <tsl/robin_map.h>

#include "base/byte_reader.hpp"
#include "base/hash.hpp"
#include "formats/bounded_builder.hpp"
#include "formats/spelling/origin.hpp"

namespace wick::pyroscope {

// A node is its name with a length before it, its self value and the number of its callees, which
// follow it. Each number is a varint.
std::optional<CallTree> read_call_tree(std::string_view bytes) {
  formats::BoundedBuilder names;
  tsl::robin_map<std::string_view, StringId,
                 decltype([](std::string_view text) { return hash_text(text); })>
      known;
  CallTree tree;
  int64_t total = 0;
  ByteReader reader(bytes);
  // For each depth, how many nodes are still to come.
  for (std::vector<uint64_t> unread = {1}; !unread.empty();) {
    const auto raw = reader.bytes(reader.uleb128());
    const std::string_view name(reinterpret_cast<const char*>(raw.data()), raw.size());
    const auto self = static_cast<int64_t>(reader.uleb128());
    const uint64_t callees = reader.uleb128();
    if (!reader.ok() || self < 0 || __builtin_add_overflow(total, self, &total) ||
        unread.size() > formats::max_stack_depth ||
        tree.nodes.size() == formats::max_table_entries) {
      return std::nullopt;
    }
    const auto [entry, is_new] = known.try_emplace(name);
    if (is_new) entry.value() = names.string(name.empty() ? formats::unknown_frame : name);
    tree.nodes.push_back({static_cast<uint32_t>(unread.size() - 1), entry->second, self});
    tree.has_other |= callees == 0 && formats::spelling::may_be_pruned_rest({name});
    --unread.back();
    unread.push_back(callees);
    while (!unread.empty() && unread.back() == 0) unread.pop_back();
  }
  if (!reader.at_end()) return std::nullopt;
  tree.names = std::move(names).finish().strings;
  return tree;
}

}  // namespace wick::pyroscope
