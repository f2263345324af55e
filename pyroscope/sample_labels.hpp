// Which of a sample's labels go to the server. It makes a series of each set of them, except for
// the ids that its release knows. Any thread.
#pragma once

#include <set>

#include "profile/profile.hpp"
#include "pyroscope/connection.hpp"

namespace wick::pyroscope {

// What a server has shown of itself. Where it has not, the safe answer stands.
struct Abilities {
  bool keeps_span_ids = false;
  bool keeps_trace_ids = false;
  bool limits_series = true;
  bool has_answered = false;
};

Abilities ask_abilities(Connection& connection);

struct LabelPolicy {
  std::vector<std::string> listed;  // by the user, besides the usual ones
  Abilities server;
  bool makes_series = true;

  // Those of the profile's label set that make a series.
  LabelSet series_labels_of(const Profile& profile, LabelSetId labels) const;
  bool splits(const Profile& profile) const;
  std::vector<std::string_view> ids() const;
};

}  // namespace wick::pyroscope
