#include "runtime/v8/positions.hpp"
#include "support/catch.hpp"

using namespace std::string_view_literals;
using namespace wick::runtime::v8;

TEST_CASE("V8's positions are sums of differences, from before the first bytecode") {
  // Characters 10, 100 and 40. The second row starts no statement.
  const auto rows = decode_positions("\x00\x2c\x0b\xe8\x02\x06\xef\x01"sv, 1);
  std::vector<std::pair<int64_t, int32_t>> found;
  for (const PositionRow& row : rows) {
    found.emplace_back(row.offset, row.position.character);
    CHECK(row.position.inlining == not_inlined);
  }
  CHECK(found == decltype(found){{-1, 10}, {4, 100}, {7, 40}});
}

TEST_CASE("a damaged table of positions gives none") {
  CHECK(decode_positions("\x00\x2c\x0b"sv, 1).empty());
  CHECK(decode_positions("\x00\x2c\x0b\xe8"sv, 1).empty());
  CHECK(decode_positions("\xff\xff\xff\xff\x7f\x00"sv, 1).empty());
}

TEST_CASE("a V8 position says what it was inlined into, and whether it is in a script") {
  const SourcePosition inlined = SourcePosition::unpack(uint64_t{3} << 31 | 8 << 1);
  CHECK(inlined.character == 7);
  CHECK(inlined.inlining == 2);
  CHECK(SourcePosition::unpack(8 << 1 | 1).character < 0);
}

TEST_CASE("a place in V8's code holds until the next one") {
  SourceLocations places;
  places.add(4, {.line = 1});
  places.add(9, {.line = 2});
  places.add(6, {.line = 3});
  places.add(int64_t{1} << 32, {.line = 4});
  for (const auto& [offset, line] : {std::pair(3, 0U), {4, 1}, {8, 1}, {9, 2}, {1000, 2}}) {
    CHECK(places.at(offset).line == line);
  }
}
