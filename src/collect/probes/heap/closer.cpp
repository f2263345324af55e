#include "heap/closer.hpp"

#include <system_error>

namespace wick::heap {
namespace {

// They spend their time waiting for RCU's grace periods, which they can share.
constexpr size_t max_closing_threads = 16;

}  // namespace

Closer::~Closer() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Closer::close(std::vector<Fd> descriptors) {
  const std::lock_guard lock(mutex_);
  for (Fd& descriptor : descriptors) waiting_.push_back(std::move(descriptor));
  // Not in the constructor: a thread keeps the capabilities that it was started with.
  try {
    while (threads_.size() < std::min(waiting_.size(), max_closing_threads)) {
      threads_.emplace_back([this] { work(); });
    }
  } catch (const std::system_error&) {
    if (threads_.empty()) waiting_.clear();
  }
  changed_.notify_all();
}

size_t Closer::pending() const {
  const std::lock_guard lock(mutex_);
  return waiting_.size();
}

void Closer::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return is_ending_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    Fd descriptor = std::move(waiting_.back());
    waiting_.pop_back();
    lock.unlock();
    descriptor.reset();
    lock.lock();
  }
}

}  // namespace wick::heap
