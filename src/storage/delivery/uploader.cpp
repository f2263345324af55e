#include "delivery/uploader.hpp"

#include <pthread.h>

#include <csignal>

namespace wick::delivery {

Uploader::~Uploader() {
  finish(Duration::zero());
}

Result<std::unique_ptr<Uploader>> Uploader::start(history::Outbox& outbox, Health& health,
                                                  Destination destination) {
  std::unique_ptr<Uploader> uploader(new Uploader(outbox, health));
  uploader->send_to(std::move(destination));
  // The thread inherits this mask, so neither SIGTERM nor a socket's SIGPIPE can land on it.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  int failure = 0;
  try {
    uploader->thread_ = std::thread(&Uploader::run, uploader.get());
  } catch (const std::system_error& error) {
    failure = error.code().value();
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (failure != 0) return system_failure(failure, "cannot start the uploader");
  return uploader;
}

void Uploader::offer(history::WindowId fresh, std::vector<Profile> profiles) {
  const std::lock_guard lock(mutex_);
  fresh_profiles_ = std::make_shared<const std::vector<Profile>>(std::move(profiles));
  fresh_ = fresh;
  changed_.notify_all();
}

void Uploader::redirect(Destination destination) {
  const std::lock_guard lock(mutex_);
  redirected_ = std::move(destination);
  changed_.notify_all();
}

// All that was learnt goes too: whoever reloads may have just changed the server.
void Uploader::send_to(Destination destination) {
  const std::vector<history::Waiting> left = outbox_.waiting(destination.name);
  sender_.emplace(outbox_, health_, std::move(destination), Sender::Policy());
  if (!left.empty()) sender_->set_fresh(left.back().id, nullptr);
}

void Uploader::finish(Duration grace) {
  if (!thread_.joinable()) return;
  {
    std::unique_lock lock(mutex_);
    const SteadyTime now = steady_now();
    ending_ = {now + grace / 2, now + grace};
    changed_.notify_all();
    changed_.wait_until(lock, ending_->deadline, [this] { return ended_; });
    redirected_.reset();
    sender_->cancel();
  }
  thread_.join();
}

void Uploader::run() {
  pthread_setname_np(pthread_self(), "wick-upload");
  for (bool more = true; more;) {
    bool last_attempt = false;
    try {
      const auto turn = wait_for_turn(last_attempt);
      more = turn && (sender_->send(*turn, last_attempt).value_or(false) || !last_attempt);
    } catch (const std::exception& error) {
      health_.down({.problem = error.what()}, steady_now());
      std::unique_lock lock(mutex_);
      more = !changed_.wait_for(lock, Backoff().longest, [this] { return ending_.has_value(); });
    }
  }
  const std::lock_guard lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

std::optional<Schedule::Turn> Uploader::wait_for_turn(bool& last_attempt) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (redirected_) send_to(*std::exchange(redirected_, std::nullopt));
    if (fresh_profiles_) sender_->set_fresh(fresh_, std::exchange(fresh_profiles_, nullptr));
    last_attempt = ending_.has_value();
    auto turn = sender_->next(last_attempt);
    if (ending_ &&
        (!turn || turn->at >= (turn->kind == Schedule::Kind::Fresh ? ending_->deadline
                                                                   : ending_->backlog_deadline))) {
      return std::nullopt;
    }
    if (!turn) {
      changed_.wait(lock);
    } else if (turn->at > steady_now()) {
      changed_.wait_until(lock, turn->at);
    } else {
      return turn;
    }
  }
}

}  // namespace wick::delivery
