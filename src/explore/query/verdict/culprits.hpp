// The fewest functions that explain what grew, given how much work each side did. Any thread.
#pragma once

#include <optional>

#include "query/verdict/work.hpp"

namespace wick::query {

struct Yardstick {
  Work work;
  double limit = 0;           // in points
  bool is_by_amount = false;  // points are percent of the base's load, and not of share
};

struct Culprit {
  SharedId function = 0;
  std::optional<SharedId> callee;  // where much of the growth went
  double excess = 0;               // in samples
  double points = 0;
  double noise = 0;
  bool is_clear = false;  // beyond noise
  bool is_new = false;
  bool grew_evenly = false;     // all that it calls grew alike, as if it were called more often
  bool may_be_traffic = false;  // and it handles requests, of which there may have been more
};

// Those that are clear come first, then those over the limit, and then the application's. At most
// ten.
std::vector<Culprit> find_culprits(const Evidence& evidence, const Yardstick& yardstick);

}  // namespace wick::query
