// Records that wait for a helper to read a file, each process's in their order. Past its bytes or
// its age some are delivered with what is known, so none is lost. The collector's thread.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <set>

#include "sampler/late_walk.hpp"
#include "sampler/sample_clock.hpp"

namespace wick::sampler {

class Backlog {
 public:
  struct Record {
    std::vector<uint64_t> words;  // a copy from the ring buffer
    std::optional<LateWalk> late;
    std::optional<Ticket> awaited;
    SteadyTime since = steady_now();
    size_t counted_bytes = 0;

    const wick_header& header() const {
      return *reinterpret_cast<const wick_header*>(words.data());
    }
    size_t bytes() const {
      return sizeof *this + words.size() * sizeof(uint64_t) + (late ? late->bytes() : 0);
    }
  };

  // Returns false if the record has to wait, which it may do only if `may_wait`.
  using Deliver = std::function<bool(Record& record, bool may_wait)>;

  Backlog(const FileStore& files, size_t max_bytes, Duration max_age)
      : files_(files), max_bytes_(max_bytes), max_age_(max_age) {}

  bool empty() const { return by_process_.empty(); }
  bool holds(uint32_t pid) const { return by_process_.contains(pid); }
  bool holds_description(uint32_t pid) const { return described_.contains(pid); }
  SteadyTime oldest() const;
  bool holds_sample_before(SampleTime time) const;

  void add(uint32_t pid, Record record);

  // Delivers what need wait no longer, or may not.
  void resume(const Deliver& deliver);
  void flush(const Deliver& deliver);

 private:
  using Queues = std::map<uint32_t, std::deque<Record>>;

  // Returns the next queue. Records from before `overdue` may not wait.
  Queues::iterator advance(Queues::iterator queue, SteadyTime overdue, const Deliver& deliver);

  const FileStore& files_;
  size_t max_bytes_;
  Duration max_age_;
  Queues by_process_;
  std::multiset<uint32_t> described_;  // by a process record that waits
  size_t bytes_ = 0;
};

}  // namespace wick::sampler
