// A probe's turn on the collector's thread. Work that is long, or that needs the ring buffer read
// first, is left here as steps. The ring buffer is drained between steps and never during one, so
// no call on a probe begins before the last has returned.
#pragma once

#include <functional>

#include "sampler/sink.hpp"

namespace wick::sampler {

// `start` is null unless stacks are wanted, and for a thread that is running or has been walked.
using ThreadVisit = std::function<void(const wick_thread_record&, const wick_thread_start* start)>;

class Turn {
 public:
  struct Step {
    std::function<void()> run;
    bool catches_up = false;
    // If there is a visit, the step is a census, which ends with `done`.
    wick_census_order order{};
    ThreadVisit visit;
    std::function<void(const Result<>&)> done;
  };

  explicit Turn(Sink& sink) : sink_(sink) {}

  Sink& sink() { return sink_; }

  // Steps run in order, and those that a step adds run before any that were already waiting.
  void then(std::function<void()> run) { added_.push_back({std::move(run)}); }

  // Runs once every record so far has been delivered, unless it waits for a slow mount.
  void after_catching_up(std::function<void()> run) { added_.push_back({std::move(run), true}); }

  // Visits every thread in scope, each after its process has been announced.
  void take_census(wick_census_order order, ThreadVisit visit,
                   std::function<void(const Result<>&)> done) {
    added_.push_back({.order = order, .visit = std::move(visit), .done = std::move(done)});
  }

  // As take_census, with each process once and one of its live threads.
  using Listed = std::vector<wick_thread_record>;
  void list_processes(std::function<void(const Result<Listed>&)> done);

  // For whoever gives the turn.
  std::optional<Step> next();

 private:
  Sink& sink_;
  std::vector<Step> added_;    // since the last call of next()
  std::vector<Step> waiting_;  // the next one last
};

}  // namespace wick::sampler
