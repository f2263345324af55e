// Makes items on another thread while the caller's uses them, so that the user's caches stay warm.
// At most two items wait.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>

#include "base/result.hpp"

namespace wick {

// `make` is given a function that takes each item, and that fails once `use` has failed.
template <typename Item, typename Make, typename Use>
Result<> read_ahead(const Make& make, const Use& use) {
  constexpr size_t max_waiting = 2;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Item> waiting;
  bool is_over = false;
  // Whichever side leaves first, even by an exception, must not leave the other waiting.
  const auto end = [&](void* /*unused*/) {
    const std::lock_guard lock(mutex);
    is_over = true;
    changed.notify_all();
  };
  using Ending = std::unique_ptr<void, decltype(end)>;

  auto made = std::async(std::launch::async, [&]() -> Result<> {
    const Ending ending(&is_over, end);
    return make([&](Item item) -> Result<> {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return is_over || waiting.size() < max_waiting; });
      if (is_over) return fail(ErrorKind::Failed, "its reader has stopped");
      waiting.push_back(std::move(item));
      changed.notify_all();
      return {};
    });
  });
  const Ending ending(&is_over, end);
  while (true) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return is_over || !waiting.empty(); });
    if (waiting.empty()) break;
    const Item item = std::move(waiting.front());
    waiting.pop_front();
    changed.notify_all();
    lock.unlock();
    TRY(use(item));
  }
  return made.get();
}

}  // namespace wick
