// Closes descriptors on threads of its own, because the kernel takes tens of milliseconds to remove
// a uprobe. Used from one thread. Whoever opens them bounds the queue, through pending().
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fd.hpp"

namespace wick::heap {

class Closer {
 public:
  Closer() = default;
  Closer(const Closer&) = delete;
  Closer& operator=(const Closer&) = delete;
  // Waits until all are closed.
  ~Closer();

  void close(std::vector<Fd> descriptors);
  size_t pending() const;

 private:
  void work();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Fd> waiting_;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace wick::heap
