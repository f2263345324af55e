// Turns one value on both sides of a comparison into its plain change. Any thread.
#pragma once

#include "query/diff.hpp"

namespace wick::query {

class Scale {
 public:
  // The more functions are compared, the further one strays by luck.
  Scale(const Diff& diff, size_t functions);

  Shift shift(int64_t base, int64_t next) const;

 private:
  const Diff& diff_;
  double sigmas_;
  double base_whole_;
  double next_whole_;
};

}  // namespace wick::query
