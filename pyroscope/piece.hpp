// Cuts a profile into requests that stay within the server's limits. Any thread.
#pragma once

#include <optional>

#include "profile/profile.hpp"
#include "pyroscope/connection.hpp"
#include "pyroscope/limits.hpp"
#include "pyroscope/sample_labels.hpp"

namespace wick::pyroscope {

struct Cut {
  size_t first_sample = 0;
  // How many pieces came before. It offsets the time by as many milliseconds, because the server
  // takes two profiles of one series and time for duplicates.
  size_t number = 0;
  size_t max_bytes = limits::request_bytes;  // a piece has at least one stack, whatever its size
  Duration shift{};                          // added to its time
  LabelPolicy labels;
  // Of an earlier try, which the server took in part: the samples before `stored_until` are left
  // out if it has the series that they made then.
  std::set<Labels> stored_series;
  size_t stored_until = 0;
};

struct Piece {
  Call call;
  size_t end_sample = 0;  // where the next piece starts
  size_t stacks = 0;
  size_t bytes = 0;       // no less than what the server counts
  bool is_split = false;  // the server makes several series of it
};

// Absent when no sample with a value is left. Other types than CPU go by Push whatever the
// protocol: /ingest has no name for some, and files the rest under ids that Grafana does not know.
std::optional<Piece> cut_piece(const Profile& profile, Protocol protocol, const Cut& cut);

// Makes one Push carry the profiles of another too. The server takes or refuses each by itself,
// and its answer does not say which.
void append_push(Call& call, const Call& other);

}  // namespace wick::pyroscope
