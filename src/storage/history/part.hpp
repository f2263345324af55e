// Some profiles of one service, which share their names and stacks. Plain data.
#pragma once

#include <span>
#include <vector>

#include "history/index.hpp"
#include "profile/names.hpp"
#include "profile/stack_table.hpp"

namespace wick::history {

struct StoredSample {
  StackId stack = 0;
  uint32_t timings = 0;
  int64_t value = 0;
  SampleContext context;
};

struct StoredProfile {
  std::vector<StoredSample> samples;
  std::vector<SampleTiming> timings;  // one sample's after another's
  std::vector<SpanIds> spans;
};

struct StackValue {
  StackId stack = 0;
  int64_t value = 0;
};

// The sum of all of one series' profiles in a part.
struct Summary {
  uint32_t series = 0;
  std::vector<StackValue> values;  // in the order of the stacks
};

struct Part {
  Names names;  // of a part that was read; one that is being written has them in a Profile
  StackTable stacks;
  std::vector<Summary> summaries;       // of the series that have several profiles here
  std::vector<StoredProfile> profiles;  // empty unless the samples were asked for
};

// The stacks and samples of a part that holds only `profile`, whose own names go with them.
Part stacks_of(const Profile& profile);

// The same part always gives the same samples in the same order. Fails for more frames than a
// profile file may have.
[[nodiscard]] Result<Profile> extract(const Index& index, const ProfileEntry& entry,
                                      const Part& part, const StoredProfile& stored);
[[nodiscard]] inline Result<Profile> extract(const Index& index, const ProfileEntry& entry,
                                             const Part& part) {
  return extract(index, entry, part, part.profiles[entry.position]);
}

}  // namespace wick::history
