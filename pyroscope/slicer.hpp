// Cuts a query for stacks into ranges whose replies have a size that both sides handle well. It
// starts from how many samples there are, and learns from each reply. One thread.
#pragma once

#include <map>

#include "pyroscope/query_client.hpp"

namespace wick::pyroscope {

// How many samples there are over time, by service. It need not be right.
class Volume {
 public:
  void add(const std::string& service, Span span, double samples);

  double samples(const Scope& scope) const;

  // Where the scope's first `samples` end, to the second: after its start, and not after its end.
  int64_t end_of_first(const Scope& scope, double samples) const;

  // A part of the scope that is no less busy than any other, with about that many samples.
  Span busiest(const Scope& scope, double samples) const;

 private:
  using Rates = std::map<Span, double>;  // samples a millisecond

  const Rates& rates_of(const Scope& scope) const;

  std::map<std::string, Rates> by_service_ = {{"", {}}};
};

class Slicer {
 public:
  // A slice has `samples` at first, and more while replies stay well under `reply_bytes`.
  Slicer(const Volume& volume, double samples, size_t reply_bytes)
      : volume_(volume), samples_(samples), least_(samples / 16), reply_bytes_(reply_bytes) {}

  size_t reply_bytes() const { return reply_bytes_; }

  std::vector<Span> cut(const Scope& scope, int64_t longest) const;
  void note_reply(const Scope& scope, size_t bytes);

  // Makes later slices smaller than this one. False if it was small already.
  bool shrink(const Scope& scope);

  // How many requests may run at once, given that two full slices may.
  size_t parallel(std::span<const Scope> scopes) const;

 private:
  const Volume& volume_;
  double samples_;
  double least_;  // a slice this small is not what makes a server fail
  double most_ = 0x1p62;
  size_t reply_bytes_;
};

}  // namespace wick::pyroscope
