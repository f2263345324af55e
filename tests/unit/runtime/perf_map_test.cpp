#include <random>

#include "runtime/perf_map/code_index.hpp"
#include "runtime/perf_map/entry_names.hpp"
#include "support/catch.hpp"

using namespace wick::runtime::perf_map;

namespace {

uint64_t line_at(CodeIndex& index, uint64_t address) {
  const CodeIndex::Entry* entry = index.find(address);
  return entry != nullptr ? entry->position : 0;
}

}  // namespace

TEST_CASE("each address belongs to the newest line of a perf map that covers it") {
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp)
  CodeIndex index;
  std::vector<uint64_t> expected(256);
  std::vector<uint64_t> found(expected.size());
  for (uint64_t line = 1; line < 300; ++line) {
    const uint64_t start = random() % 200;
    const uint64_t size = 1 + random() % 50;
    index.add(start, {.end = start + size, .position = line});
    std::fill_n(&expected[start], size, line);
    for (size_t address = 0; address < found.size(); ++address)
      found[address] = line_at(index, address);
    REQUIRE(found == expected);
  }
}

TEST_CASE("a full index of a perf map keeps its newer lines") {
  CodeIndex index;
  for (uint64_t line = 1; line <= 9; ++line)
    index.add(100 - 10 * line, {.end = 110 - 10 * line, .position = line});
  index.drop_older_half();
  CHECK(index.size() == 4);
  CHECK(line_at(index, 50) == 0);
  CHECK(line_at(index, 40) == 6);
  CHECK(line_at(index, 10) == 9);
}

TEST_CASE("a perf map's entries get the names that their runtimes' readers give") {
  CHECK(name_entry("py::Cart.total:/app/cart.py").name == "Cart.total (cart.py)");
  CHECK(name_entry("int com.shop.Cart.total(java.util.List)").name == "com.shop.Cart.total");
  CHECK(name_entry("JS:~ file:///app/a.mjs:1:1").name == "(anonymous) (a.mjs)");
  CHECK(name_entry("some other code").name == "some other code");
  const auto spaced = name_entry("JS:*get total /my app/cart.js:12:3");
  CHECK(spaced.name == "get total (cart.js)");
  CHECK(spaced.file == "/my app/cart.js");
}
