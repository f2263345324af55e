// Holds rules to libdw's reading of the same file. Both are evaluated on the same invented
// registers and memory, so the comparison shares no pattern with the code under test.
#pragma once

#include <string>
#include <vector>

#include "binary.hpp"

namespace wick::test {

struct OracleReport {
  size_t compared = 0;
  size_t unsupported = 0;
  std::vector<std::string> differences;
};

// Compares the first and last byte of each of libdw's rows, over all of the code in `described`.
OracleReport compare_with_libdw(Binary& binary, const Binary& described, elf::CfiSection section);

}  // namespace wick::test
