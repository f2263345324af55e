#include "agent/reporter.hpp"

#include "base/log.hpp"

namespace wick::agent {
namespace {

constexpr size_t max_waiting_windows = 4;

}  // namespace

Reporter::Reporter(Namer namer, WindowSink sink)
    : namer_(std::move(namer)), sink_(std::move(sink)), thread_([this] { run(); }) {}

Reporter::~Reporter() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

bool Reporter::has_room() {
  const std::lock_guard lock(mutex_);
  return waiting_.size() < max_waiting_windows;
}

void Reporter::submit(RawWindow window) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(window));
  }
  changed_.notify_one();
}

void Reporter::run() {
  try {
    namer_.prepare();
  } catch (const std::exception& error) {
    log::debug("names will be read when they are needed: {}", error.what());
  }
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    RawWindow raw = std::move(waiting_.front());
    const WallTime start = raw.start;
    waiting_.pop_front();
    lock.unlock();
    try {
      sink_(namer_.name(std::move(raw)));
    } catch (const std::exception& error) {
      log::error("the window of {} was lost: {}", format_utc(start), error.what());
    }
  }
}

}  // namespace wick::agent
