// Decides which of samples' labels go to one server, and gives them up before they cost a profile.
// One thread. Remembers 1,024 profiles that the server took in part.
#pragma once

#include "base/hash.hpp"
#include "base/lru.hpp"
#include "delivery/destination.hpp"
#include "delivery/open_window.hpp"
#include "pyroscope/piece.hpp"

namespace wick::delivery {

class LabelSending {
 public:
  // Borrows it.
  explicit LabelSending(Destination& destination) : destination_(destination) {}

  // Completes `cut`. The first profile with labels to push makes it ask what the server can keep.
  void prepare(const OpenWindow& window, size_t profile, const Profile& whole, pyroscope::Cut& cut);

  // A piece that the server splits may be refused in part, and must then have gone alone.
  bool may_share(const pyroscope::Piece& piece) const {
    return !piece.is_split || !server_.limits_series;
  }

  // After the server had no room for one of the series of the piece from `before` to `after`. For
  // an hour none are made. Returns the progress from which the rest goes without them.
  history::Progress refused(const OpenWindow& window, size_t profile, history::Progress before,
                            history::Progress after);

  // Another release may answer afterwards.
  void note_outage() { ask_at_ = {}; }

 private:
  struct Stored {
    std::set<Labels> series;
    size_t until = 0;
  };

  Destination& destination_;
  pyroscope::Abilities server_;
  SteadyTime ask_at_;
  SteadyTime plain_until_;
  Lru<std::array<uint64_t, 2>, Stored, BytesHash> in_part_{1024};
};

}  // namespace wick::delivery
