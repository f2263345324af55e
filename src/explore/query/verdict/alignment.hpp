// Finds the functions that are the same on both sides of a comparison, also where a name, a path,
// a line or an address has changed. Any thread.
#pragma once

#include <array>

#include "query/functions/stack_sample.hpp"

namespace wick::query {

// One function on either side.
using SharedId = uint32_t;

struct UnalignedSide {
  const FunctionIndex& functions;
  std::vector<FunctionId> same;  // as find_same gives them
  const StackSample& sample;
  double weight = 1;  // of one sample
};

struct SharedFunction {
  Function function;  // the new side's, if it has it
  std::string name;   // which no other has
  std::string was;    // its name in the base, if that is another
};

struct Alignment {
  std::vector<SharedFunction> functions;
  std::array<std::vector<SharedId>, 2> shared;  // by side and function
  std::vector<std::string> moved;  // files with no names, whose code is at other addresses
};

Alignment align(const UnalignedSide& base, const UnalignedSide& next);

}  // namespace wick::query
