#include "query/locations.hpp"

#include <array>

#include "formats/spelling.hpp"
#include "formats/spelling/origin.hpp"
#include "profile/builder.hpp"
#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("a package is guessed from each language's spelling") {
  const auto [name, file, package] = GENERATE(table<std::string, std::string, std::string>({
      {"tcp_sendmsg [k]", "", "kernel"},
      {"[truncated]", "", ""},
      {"libfoo.so.1+0x1a20", "", "libfoo.so.1"},
      {"db::Table::scan", "/src/table.cpp", "db"},
      {"<alloc::vec::Vec<T> as core::ops::Drop>::drop", "", "alloc"},
      {"net/http.(*conn).serve", "", "net/http"},
      {"example.com/shop/cart.Total[go.shape.int]", "", "example.com/shop/cart"},
      {"sync.(*Mutex).Lock", "", "sync"},
      {"runtime.gcDrain", "", "runtime"},
      {"com.shop.Cart$Line.total", "Cart.java", "com.shop"},
      {"Model.save (base.py)", "/v/lib/python3.12/site-packages/django/db/models/base.py",
       "django.db"},
      {"loads (__init__.py)", "/usr/lib/python3.11/json/__init__.py", "json"},
      {"Cart.total (cart.py)", "", "cart.py"},
      {"next (index.js)", "/app/node_modules/a/node_modules/@b/c/index.js", "@b/c"},
      {"emit (node:events)", "", "node:events"},
      {"_int_free.part.0", "./malloc/malloc.c", "malloc"},
      {"list_sort", "/src/python-3.12.1/Objects/listobject.c", "python"},
      {"main", "", ""},
  }));
  CHECK(formats::spelling::package_of(formats::infer_from_spelling({name, file})) == package);
}

TEST_CASE("a node has the line that most of its own stacks pass through") {
  ProfileBuilder builder;
  const FrameId early = builder.frame("work", "w.c", 1);
  const FrameId late = builder.frame("work", "w.c", 2);
  const FrameId one = builder.frame("one");
  const FrameId two = builder.frame("two");
  builder.add(std::array{one, early}, 30);
  builder.add(std::array{one, late, one}, 20);
  builder.add(std::array{one, late, two}, 20);
  builder.add(std::array{two, early}, 15);
  builder.add(std::array{two, builder.frame("work")}, 50);
  const Profile profile = std::move(builder).finish();

  const auto tree = query::flame_tree(profile, query::Detail::Functions, 100);
  std::vector<uint32_t> lines;
  for (const query::FlameNode& node : tree.nodes) {
    if (node.depth == 2) lines.push_back(tree.places[node.place].line);
  }
  CHECK(lines == std::vector<uint32_t>{2, 1});

  const query::HotLines hot = query::hot_lines(query::top_table(profile, query::Detail::Lines));
  REQUIRE(hot.size() == 1);
  REQUIRE(hot.at("work").size() == 2);
  CHECK(hot.at("work")[0].total == 45);
  CHECK(hot.at("work")[1].self == 0);
}

}  // namespace wick::test
