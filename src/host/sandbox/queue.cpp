#include "sandbox/queue.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

namespace wick::sandbox {
namespace {

constexpr Duration slow_sleep = std::chrono::milliseconds(500);
// A parser's CPU time is limited, so only one that is stopped or starved takes this long.
constexpr Duration longest_job = std::chrono::seconds(30);
constexpr unsigned many_jobs = 32;

}  // namespace

std::optional<Result<Message>> Queue::review(Running& job, bool looks) {
  if (job.helper->has_replied()) {
    auto reply = job.helper->finish();
    // The sandbox, which watches it too, must not take it for silent again.
    if (job.is_slow) shutdown(job.helper->socket(), SHUT_RDWR);
    return reply;
  }
  if (!looks) return std::nullopt;
  const Duration asleep = job.helper->look();
  if (asleep >= slow_sleep && !std::exchange(job.is_slow, true)) {
    sandbox_->set_aside(std::move(helper_), asleep);
  }
  if (steady_now() - job.began < (job.is_slow ? Sandbox::longest_silence : longest_job))
    return std::nullopt;
  if (!job.is_slow) helper_.reset();
  return fail(ErrorKind::Unavailable, "its file system does not answer");
}

bool Queue::pump() {
  if (running_.empty() && waiting_.empty()) return false;
  const bool looks = steady_now() >= next_look_;
  if (looks) next_look_ = steady_now() + Helper::between_looks;
  bool has_news = false;
  for (auto job = running_.begin(); job != running_.end();) {
    auto outcome = review(*job, looks);
    if (!outcome) {
      ++job;
      continue;
    }
    epoll_ctl(events_, EPOLL_CTL_DEL, job->helper->socket(), nullptr);
    job->task.done(std::move(*outcome));
    job = running_.erase(job);
    has_news = true;
  }
  return start_next() || has_news;
}

// Returns whether any job has failed.
bool Queue::start_next() {
  bool has_failed = false;
  for (size_t at = 0; at < waiting_.size() && (running_.empty() || running_.back().is_slow);) {
    const Sandbox::Health health = sandbox_->health_of(waiting_[at].device);
    if (health == Sandbox::Health::Slow) {
      ++at;
      continue;
    }
    Task task = std::move(waiting_[at]);
    waiting_.erase(waiting_.begin() + static_cast<ptrdiff_t>(at));
    if (!helper_) helper_ = std::make_shared<Helper>(*sandbox_, options_);
    const Result<> begun = health == Sandbox::Health::Hung
                               ? fail(ErrorKind::Unavailable, "its file system does not answer")
                               : helper_->begin(task.request, slow_sleep);
    if (!begun) {
      task.done(Failure(begun.error()));
      has_failed = true;
      continue;
    }
    ++jobs_since_trim_;
    epoll_event event{.events = EPOLLIN};
    epoll_ctl(events_, EPOLL_CTL_ADD, helper_->socket(), &event);
    running_.push_back({std::move(task), helper_, steady_now()});
    next_look_ = steady_now() + Helper::between_looks;
  }
  return has_failed;
}

void Queue::trim() {
  if (jobs_since_trim_ < many_jobs || !running_.empty()) return;
  helper_.reset();
  jobs_since_trim_ = 0;
}

SteadyTime Queue::deadline() const {
  return running_.empty() && waiting_.empty() ? SteadyTime::max() : next_look_;
}

bool Queue::wait(bool slow_is_worth_waiting) {
  const bool is_working = !running_.empty() && !running_.back().is_slow;
  if (!is_working && (!slow_is_worth_waiting || deadline() == SteadyTime::max())) return false;
  std::vector<pollfd> replies;
  for (const Running& job : running_) replies.push_back({job.helper->socket(), POLLIN, 0});
  poll(replies.data(), replies.size(), Helper::between_looks / std::chrono::milliseconds(1));
  return true;
}

}  // namespace wick::sandbox
