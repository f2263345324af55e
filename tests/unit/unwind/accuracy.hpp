// Holds the rules inferred from a file's machine code to those from its own CFI.
#pragma once

#include <string>
#include <vector>

namespace wick::test {

struct Tally {
  size_t right = 0;
  size_t unknown = 0;
  size_t wrong = 0;

  size_t total() const { return right + unknown + wrong; }
  double percent(size_t part) const {
    return 100.0 * static_cast<double>(part) / static_cast<double>(total());
  }
};

struct Accuracy {
  Tally calls;
  Tally instructions;
  std::vector<std::string> misses;  // one line for each call that is not right
};

Accuracy measure_inference(const std::string& path);

}  // namespace wick::test
