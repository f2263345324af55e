#include "agent/reporter.hpp"

#include "base/log.hpp"

namespace wick::agent {
namespace {

constexpr size_t max_waiting_windows = 4;

}  // namespace

Reporter::Reporter(std::unique_ptr<Namer> namer, WindowSink sink)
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
  add(std::move(window));
}

void Reporter::switch_to(std::unique_ptr<Namer> namer, std::function<void()> between) {
  is_switching_ = true;
  add(Switch{std::move(namer), std::move(between)});
}

status::Degradation Reporter::take_degradation() {
  const std::lock_guard lock(mutex_);
  return std::exchange(degradation_, {});
}

void Reporter::add(Job job) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back(std::move(job));
  }
  changed_.notify_one();
}

void Reporter::run() {
  pthread_setname_np(pthread_self(), "wick-reporter");
  prepare_namer();
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    std::visit([this](auto& each) { carry_out(std::move(each)); }, job);
  }
}

void Reporter::prepare_namer() {
  try {
    namer_->prepare();
  } catch (const std::exception& error) {
    log::debug("names will be read when they are needed: {}", error.what());
  }
}

void Reporter::carry_out(RawWindow window) {
  const WallTime start = window.start;
  const symbolize::NativeCounters before = namer_->counters();
  try {
    sink_(namer_->name(std::move(window)));
  } catch (const std::exception& error) {
    log::error("the window of {} was lost: {}", format_utc(start), error.what());
  }
  const std::lock_guard lock(mutex_);
  degradation_.degraded_addresses += namer_->counters().degraded - before.degraded;
  degradation_.naming_failures += namer_->counters().failures - before.failures;
}

void Reporter::carry_out(Switch change) {
  namer_ = std::move(change.namer);
  try {
    change.between();
  } catch (const std::exception& error) {
    log::error("the reload is incomplete: {}", error.what());
  }
  is_switching_ = false;
  prepare_namer();
}

}  // namespace wick::agent
