// The server's tree of calls by function name: the sum of some stacks in a fraction of their size,
// without files and lines. Any thread.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wick::pyroscope {

struct CallTree {
  struct Node {
    uint32_t depth = 0;
    uint32_t name = 0;  // into `names`
    int64_t self = 0;
  };

  std::vector<std::string> names;  // distinct, and valid UTF-8
  std::vector<Node> nodes;         // each before its callees; the first is a root with no name
  bool has_other = false;          // a leaf has the name that the server gives to what it prunes
};

// Nothing if the bytes are damaged, a stack is deeper than a file's may be, or the total overflows.
std::optional<CallTree> read_call_tree(std::string_view bytes);

}  // namespace wick::pyroscope
