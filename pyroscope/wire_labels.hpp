// Labels as the server's replies hold them. For this module only.
#pragma once

#include "base/text.hpp"
#include "profile/profile.hpp"
#include "querier.pb.h"

namespace wick::pyroscope {

inline Labels labels_of(const google::protobuf::RepeatedPtrField<querier::Label>& pairs) {
  Labels labels;
  for (const querier::Label& pair : pairs) {
    if (!pair.value().empty()) labels[repair_utf8(pair.name())] = repair_utf8(pair.value());
  }
  return labels;
}

}  // namespace wick::pyroscope
