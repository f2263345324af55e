// The tables of 3.9 and 3.11, and their answers, are what those versions give for:
//
//   10  def f(a):
//   11      b = a + 1
//   15      return g(
//   16          b)

#include "runtime/python/line_table.hpp"

#include "runtime/python/layout.h"
#include "support/catch.hpp"

using namespace std::string_view_literals;
using wick::runtime::python::find_position;

namespace {

constexpr auto table_of_3_11 =
    "\x80\x00\xd8\x08\x09\x88\x41\x89\x05\x80\x41\xf5\x08\x00\x0c\x0d\xd8\x08\x09\xf1\x03\x01\x0c"
    "\x0b\xf4\x00\x01\x0c\x0b\xf0\x00\x01\x05\x0b"sv;

std::vector<uint32_t> lines(int minor, std::string_view table, std::vector<uint32_t> offsets) {
  for (uint32_t& each : offsets) each = find_position(minor, table, 10, each).line;
  return offsets;
}

using Lines = std::vector<uint32_t>;

}  // namespace

TEST_CASE("Python 3.9's lines go forwards and back") {
  CHECK(lines(9, "\x00\x01\x08\x04\x02\x01\x02\xff"sv, {0, 6, 8, 10, 12, 14}) ==
        Lines{11, 11, 15, 16, 15, 15});
}

TEST_CASE("Python 3.10's ranges may be empty or have no line") {
  // 4 bytes on line 11, 2 on none, and a step of 200 lines in two parts.
  CHECK(lines(10, "\x04\x01\x02\x80\x00\x7f\x02\x49"sv, {0, 2, 4, 6, 8}) ==
        Lines{11, 11, 11, 211, 10});
}

TEST_CASE("Python 3.11's locations give lines and columns") {
  CHECK(lines(11, table_of_3_11, {0, 2, 10, 12, 22, 24, 26, 40}) ==
        Lines{10, 11, 11, 15, 15, 16, 15, 15});
  for (const auto& [offset, column] : {std::pair(2U, 9U), {4, 13}, {10, 5}, {12, 12}, {40, 5}}) {
    CHECK(find_position(11, table_of_3_11, 10, offset).column == column);
  }
}

TEST_CASE("a Python frame outside its table is on the function's first line") {
  CHECK(lines(11, table_of_3_11, {42, WICK_PYTHON_INSTRUCTION_MASK}) == Lines{10, 10});
  CHECK(lines(9, "\x00\x01"sv, {WICK_PYTHON_INSTRUCTION_MASK}) == Lines{10});
  for (size_t size = 0; size < 20; ++size) {
    CHECK(lines(11, table_of_3_11.substr(0, size), {40}) == Lines{10});
  }
}
