#include "delivery/uploader.hpp"

#include <pthread.h>

#include <csignal>

#include "base/log.hpp"

namespace wick::delivery {
namespace {

using pyroscope::Verdict;

constexpr size_t min_request_bytes = 8 << 10;

std::string service_of(const Profile& profile) {
  const auto found = profile.labels.find("service_name");
  return found == profile.labels.end() ? "a nameless service" : found->second;
}

// These say nothing about the file, and pass.
bool is_shortage(const Error& error) {
  return error.system_code == EMFILE || error.system_code == ENFILE || error.system_code == ENOMEM;
}

}  // namespace

Uploader::Uploader(history::Store& store, Health& health, Destination destination)
    : store_(store),
      health_(health),
      destination_(std::move(destination)),
      schedule_(destination_.backoff, std::random_device()()) {
  health_.set_server(destination_.connection.url());
  // After a restart too, the newest window goes first.
  if (const auto left = store.pending(); !left.empty()) fresh_ = left.back();
}

Uploader::~Uploader() {
  finish(Duration::zero());
}

Result<std::unique_ptr<Uploader>> Uploader::start(history::Store& store, Health& health,
                                                  Destination destination) {
  std::unique_ptr<Uploader> uploader(new Uploader(store, health, std::move(destination)));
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
  fresh_profiles_ = std::move(profiles);
  fresh_ = fresh;
  changed_.notify_all();
}

void Uploader::redirect(Destination destination) {
  const std::lock_guard lock(mutex_);
  redirected_ = std::move(destination);
  changed_.notify_all();
}

// The old waits go too: whoever reloads may have just fixed their cause.
void Uploader::follow_redirect() {
  if (!redirected_) return;
  destination_ = *std::exchange(redirected_, std::nullopt);
  schedule_ = Schedule(destination_.backoff, std::random_device()());
  max_request_bytes_ = pyroscope::limits::request_bytes;
  health_.set_server(destination_.connection.url());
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
    destination_.connection.cancel();
  }
  thread_.join();
}

void Uploader::run() {
  pthread_setname_np(pthread_self(), "wick-upload");
  for (bool more = true; more;) {
    bool last_attempt = false;
    try {
      const auto window = wait_for_turn(last_attempt);
      more = window && (send_round(*window) || !last_attempt);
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

std::optional<history::WindowId> Uploader::wait_for_turn(bool& last_attempt) {
  std::unique_lock lock(mutex_);
  while (true) {
    follow_redirect();
    last_attempt = ending_.has_value();
    const SteadyTime now = steady_now();
    const auto turn = schedule_.next(store_.pending(), fresh_, now, last_attempt);
    if (ending_ && (!turn || turn->at >= (turn->window == fresh_ ? ending_->deadline
                                                                 : ending_->backlog_deadline))) {
      return std::nullopt;
    }
    if (!turn) {
      changed_.wait(lock);
    } else if (turn->at > now) {
      changed_.wait_until(lock, turn->at);
    } else {
      return turn->window;
    }
  }
}

// Returns false after a setback.
bool Uploader::send_round(history::WindowId window) {
  Round round{.window = window};
  const auto batch = prepare(window);
  if (!batch && !is_shortage(batch.error())) {
    if (batch.error().kind != ErrorKind::Gone) health_.unreadable(batch.error(), steady_now());
    store_.set_aside(window);
    return true;
  }
  if (batch) {
    destination_.connection.post(batch->calls, [&](size_t i, pyroscope::Reply reply) {
      take_reply(batch->shipments[i], batch->calls[i].body.size(), std::move(reply), round);
    });
  } else {
    round.setbacks.push_back({0, {.problem = batch.error().message}});
  }

  const SteadyTime now = steady_now();
  const Schedule::Outcome outcome = schedule_.record(round, now);
  for (const Round::Setback* setback : outcome.hopeless) {
    if (!batch) break;
    const auto shipment = std::ranges::find(batch->shipments, setback->profile, &Shipment::profile);
    health_.refused(window, shipment->service, setback->reply.problem, now);
    settle(window, *shipment);
  }
  if (outcome.outage != nullptr) {
    health_.down(*outcome.outage, now);
  } else if (round.answered > 0) {
    health_.up(now);
  }
  if (batch) store_.commit(window);
  if (!round.setbacks.empty() || !store_.progress(held_)) held_profiles_ = std::vector<Profile>();
  return round.setbacks.empty();
}

void Uploader::take_fresh_profiles() {
  const std::lock_guard lock(mutex_);
  if (fresh_profiles_.empty()) return;
  held_profiles_ = std::exchange(fresh_profiles_, {});
  held_ = fresh_;
}

Result<Uploader::Batch> Uploader::prepare(history::WindowId window) {
  take_fresh_profiles();
  auto so_far = window == held_ && !held_profiles_.empty() ? store_.progress(window) : std::nullopt;
  std::optional<history::WindowFile> file;
  if (!so_far) {
    history::PendingWindow pending = TRY(store_.load(window));
    file = std::move(pending.file);
    so_far = std::move(pending.progress);
  }
  Batch batch;
  size_t bytes = 0;
  for (const size_t index : schedule_.profiles(window, *so_far)) {
    // With one more request of the largest size, a round is still within the server's burst.
    if (bytes >= pyroscope::limits::request_bytes) break;
    const Profile decoded = file ? TRY(file->profile(index)) : Profile();
    const Profile& profile = file ? decoded : held_profiles_[index];
    history::Progress progress = (*so_far)[index];
    auto piece = pyroscope::cut_piece(profile, destination_.protocol,
                                      {progress.samples, progress.requests, max_request_bytes_});
    const bool last = !piece || piece->end_sample == profile.samples.size();
    progress.samples = last ? history::Progress::all : static_cast<uint32_t>(piece->end_sample);
    ++progress.requests;
    if (!piece) {
      store_.advance(window, index, progress);
      continue;
    }
    bytes += piece->bytes;
    batch.shipments.push_back({index, service_of(profile), progress, piece->stacks, piece->bytes});
    batch.calls.push_back(std::move(piece->call));
  }
  return batch;
}

void Uploader::take_reply(const Shipment& shipment, size_t sent, pyroscope::Reply reply,
                          Round& round) {
  const Verdict verdict = reply.verdict;
  if (verdict == Verdict::Cancelled) return;
  if (reply.status != 0) round.bytes += shipment.bytes;
  if (verdict == Verdict::Accepted) {
    settle(round.window, shipment);
    health_.accepted(round.window, shipment.service, sent);
    ++round.answered;
  } else if (verdict == Verdict::TooLarge && shipment.stacks > 1 &&
             shipment.bytes > min_request_bytes) {
    // This server's limits are below the defaults.
    max_request_bytes_ = std::clamp(shipment.bytes / 2, min_request_bytes, max_request_bytes_);
    log::debug("{}; requests are now at most {} bytes", reply.problem, max_request_bytes_);
  } else if (verdict == Verdict::TooLarge || verdict == Verdict::Refused) {
    settle(round.window, shipment);
    health_.refused(round.window, shipment.service, reply.problem, steady_now());
    ++round.answered;
  } else {
    health_.failed(reply);
    round.setbacks.push_back({shipment.profile, std::move(reply)});
  }
}

void Uploader::settle(history::WindowId window, const Shipment& shipment) {
  store_.advance(window, shipment.profile, shipment.afterwards);
  schedule_.forgive(window, shipment.profile);
}

}  // namespace wick::delivery
