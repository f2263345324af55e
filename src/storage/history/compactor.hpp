// Merges a store's files into blocks, on a thread that lives only while there is such work.
// Its methods are for one thread.
#pragma once

#include <atomic>
#include <thread>

#include "base/abandoned.hpp"
#include "history/store.hpp"

namespace wick::history {

// Makes every merge that is due, on the caller's thread. A file that cannot be read is left as it
// is, for queries to report.
[[nodiscard]] Result<> compact(Store& store, const Abandoned& is_abandoned = {});

class Compactor {
 public:
  explicit Compactor(Store& store) : store_(store) {}

  // Call it after each window. It does not wait.
  void start_if_due();

 private:
  Store& store_;
  std::atomic<bool> is_running_ = false;
  SteadyTime next_try_;  // the thread's, while it runs
  std::jthread thread_;  // last, so that it is stopped first
};

}  // namespace wick::history
