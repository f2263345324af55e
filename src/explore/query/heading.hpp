// What a profile is of, apart from its stacks. Any thread.
#pragma once

#include "profile/profile.hpp"

namespace wick::query {

inline Profile with_heading(Profile stacks, const Profile& heading) {
  stacks.labels = heading.labels;
  stacks.value_type = heading.value_type;
  stacks.start = heading.start;
  stacks.duration = heading.duration;
  return stacks;
}

}  // namespace wick::query
