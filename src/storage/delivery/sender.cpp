#include "delivery/sender.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace wick::delivery {
namespace {

using namespace std::chrono_literals;
using history::Parked;
using history::Progress;
using pyroscope::Verdict;
using Readiness = Verifier::Readiness;

// Pyroscope 2 holds each push until its next flush, twice a second, so one at a time would not do.
constexpr size_t max_requests_at_once = 16;
constexpr size_t crowded_window = 128;
constexpr size_t max_requests_when_crowded = http::max_kept_connections;
// Two seconds of a default server's flushes.
constexpr size_t fresh_profiles_at_once = 400;

constexpr size_t min_request_bytes = Schedule::least_round_bytes;
constexpr size_t max_open_bytes = 8 << 20;
// A request that cannot be split and is throttled this often, alone, has met a limit of its own.
constexpr uint32_t max_throttled_tries = 4;

std::string service_of(const OpenWindow& window, size_t profile) {
  const Labels& labels = window.profiles()[profile].labels;
  const auto found = labels.find("service_name");
  return found == labels.end() ? "a nameless service" : found->second;
}

size_t unfinished_profiles(const OpenWindow& window) {
  return window.progress().size() - std::ranges::count_if(window.progress(), &Progress::done);
}

bool has_doubts(const OpenWindow& window) {
  return std::ranges::any_of(window.progress(), [](Progress each) { return each.in_doubt; });
}

bool has_room(const OpenWindows& windows) {
  size_t bytes = 0;
  for (const auto& window : windows) bytes += window->stored_bytes();
  return bytes < max_open_bytes;
}

// Whether a request that failed may have left something on the server.
bool leaves_doubt(const Round::Request& request, const pyroscope::Reply& reply) {
  if (reply.stored != pyroscope::Stored::Others) return reply.stored == pyroscope::Stored::Unknown;
  if (request.parts.size() == 1) return false;
  if (reply.verdict != Verdict::OutOfWindow) return true;
  // They have one time, but the server reads its clock for each.
  const WallTime time = request.parts.front().window->waiting().start;
  return abs(time - reply.earliest.value_or(time)) < 1min ||
         (reply.latest && abs(time - *reply.latest) < 1min);
}

}  // namespace

Sender::Sender(history::Outbox& outbox, Health& health, Destination destination, Policy policy)
    : outbox_(outbox),
      health_(health),
      destination_(std::move(destination)),
      policy_(policy),
      schedule_(destination_.backoff, std::random_device()()),
      failures_(destination_.backoff, std::random_device()()),
      admission_(destination_.backoff.probe),
      parking_(outbox, destination_.name),
      verifier_(destination_) {
  health_.set_server(destination_.connection.url());
  // Whoever restarts or reloads may have just removed what they were parked for.
  std::vector<history::WindowId> all;
  for (const history::Waiting& window : parking_.waiting()) all.push_back(window.id);
  outbox_.park(all, Parked::No);
}

void Sender::set_fresh(history::WindowId window, SharedProfiles profiles) {
  fresh_ = window;
  fresh_profiles_ = std::move(profiles);
}

std::optional<Schedule::Turn> Sender::next(bool hurry) {
  const SteadyTime now = steady_now();
  std::vector<history::Waiting> waiting = parking_.waiting();
  if (const auto woken = admission_.wake(waiting, now); !woken.empty()) {
    outbox_.park(woken, Parked::No);
    waiting = parking_.waiting();
  }
  failures_.keep_only(waiting);
  std::erase_if(doubted_at_, [&](const auto& each) {
    return !std::ranges::binary_search(waiting, each.first, {}, &history::Waiting::id);
  });
  auto turn = schedule_.next(waiting, fresh_, now, hurry);
  if (!turn || turn->kind != Schedule::Kind::Fresh || failed_rounds() > 0) fresh_profiles_.reset();
  const auto probe = admission_.next_probe();
  if (probe && !hurry && (!turn || *probe < turn->at)) turn = {Schedule::Kind::Probe, *probe};
  return turn;
}

Result<bool> Sender::send(const Schedule::Turn& turn, bool hurry) {
  OpenWindows windows;
  if (turn.windows.empty() || open(turn.windows.front(), windows) == nullptr) return true;
  const OpenWindow& first = *windows.front();
  const Readiness readiness =
      hurry || !has_doubts(first) ? Readiness::NotYet : resolve_doubts(turn, windows);
  if (readiness == Readiness::CannotAsk && !policy_.sends_unchecked) {
    return Failure(verifier_.last_error());
  }
  // A request of several profiles can fail in part, and only a query tells which part.
  const bool may_share = destination_.protocol == pyroscope::Protocol::Push && !hurry &&
                         schedule_.round_bytes() == Schedule::most_round_bytes &&
                         failed_rounds() == 0 && first.profiles().size() > 1 &&
                         verifier_.is_proven();
  std::vector<Due> due = due_profiles(*windows.front(), readiness == Readiness::CannotAsk, hurry);
  if (readiness == Readiness::Ready) schedule_.defer(first.id(), {});
  // With few series, one window a round is pace enough, and keeps them in order.
  if (may_share && !due.empty() && first.profiles().size() > max_requests_at_once) {
    add_later_windows(turn, windows, due);
  }
  Round round(destination_.protocol, limits_for(turn, first), labels_);
  for (const auto& [window, profile, series] : due) {
    if (round.is_full()) break;
    const bool is_admitted = admission_.is_admitted(series);
    if (!is_admitted && round.has(series)) continue;
    const Result<> added = round.add(*window, profile, series, may_share && is_admitted);
    if (added) continue;
    cannot_read(window->id(), added.error());
    break;
  }
  return round.calls().empty() || post(round, windows);
}

// Storage v2 writes tables for each service in a flush, so a round costs it less with many windows
// of a few series than with all the series of one window.
void Sender::add_later_windows(const Schedule::Turn& turn, OpenWindows& windows,
                               std::vector<Due>& due) {
  const SeriesKey first = std::ranges::min(due, {}, &Due::series).series;
  for (const history::Waiting& later : std::span(turn.windows).subspan(1)) {
    OpenWindow* window = open(later, windows);
    if (window == nullptr) break;
    std::ranges::copy(due_profiles(*window, false, false), std::back_inserter(due));
    // Its doubts have not had their turn yet.
    if (has_doubts(*window)) schedule_.defer(window->id(), {});
  }
  // Wrapping around, so that windows that join later cannot starve the first.
  std::ranges::stable_sort(due, {}, [first](const Due& each) { return each.series - first; });
}

// Null if it cannot be sent now, or enough are open.
OpenWindow* Sender::open(const history::Waiting& window, OpenWindows& windows) {
  const auto known = std::ranges::find(windows, window.id, &OpenWindow::id);
  if (known != windows.end()) return known->get();
  if (!has_room(windows)) return nullptr;
  auto opened = OpenWindow::claim(outbox_, window, parking_.shift_of(window.id),
                                  window.id == fresh_ ? fresh_profiles_ : nullptr);
  if (opened) return windows.emplace_back(std::move(*opened)).get();
  cannot_read(window.id, opened.error());
  return nullptr;
}

void Sender::cannot_read(history::WindowId window, const Error& error) {
  const int code = error.system_code;
  // These say nothing about the file, and pass.
  if (error.kind == ErrorKind::Unavailable || code == EMFILE || code == ENFILE || code == ENOMEM) {
    return schedule_.defer(window, steady_now() + 2 * destination_.backoff.first);
  }
  if (error.kind != ErrorKind::Gone) health_.unreadable(error, steady_now());
  outbox_.set_aside(window);
}

SteadyTime Sender::last_sent(const history::Waiting& window) const {
  const auto found = doubted_at_.find(window.id);
  return found == doubted_at_.end() ? window.idle_since.value_or(started_) : found->second;
}

Readiness Sender::resolve_doubts(const Schedule::Turn& turn, OpenWindows& windows) {
  const history::Waiting& first = turn.windows.front();
  const auto on_found = [this](const OpenWindow& window, size_t profile) {
    ++tally_.found;
    outbox_.note_accepted(destination_.name);
    health_.accepted(window.id(), service_of(window, profile), 0);
  };
  std::vector<OpenWindow*> asked = {windows.front().get()};
  if (!policy_.doubts_are_routine) {
    const Readiness readiness = verifier_.readiness(first.start, last_sent(first));
    if (readiness != Readiness::Ready) return readiness;
  } else if (steady_now() - last_sent(first) < destination_.backoff.hidden &&
             !(verifier_.has_settled(first.start, last_sent(first)) &&
               verifier_.shows_witness().value_or(false))) {
    return verifier_.resolve(asked, false, on_found);
  }
  // One query covers a series in all of these, if what holds for the first holds for them.
  for (const history::Waiting& other : std::span(turn.windows).subspan(1)) {
    if (last_sent(other) > std::max(last_sent(first), steady_now() - destination_.backoff.hidden) ||
        !verifier_.has_settled(other.start, last_sent(other))) {
      break;
    }
    OpenWindow* window = open(other, windows);
    if (window == nullptr || !has_doubts(*window)) break;
    asked.push_back(window);
  }
  return verifier_.resolve(asked, true, on_found);
}

Round::Limits Sender::limits_for(const Schedule::Turn& turn, const OpenWindow& first) const {
  const bool is_crowded =
      turn.kind == Schedule::Kind::Backlog || unfinished_profiles(first) > crowded_window;
  const bool is_trial = turn.kind == Schedule::Kind::Probe || failed_rounds() > 0;
  const size_t at_once = is_crowded ? max_requests_when_crowded : max_requests_at_once;
  return {schedule_.round_bytes(), max_request_bytes_, is_trial ? 1 : at_once,
          std::max(schedule_.backlog_profiles(),
                   turn.kind == Schedule::Kind::Fresh ? fresh_profiles_at_once : 0)};
}

// Those that failed least come first. With none, defers or parks the window.
std::vector<Sender::Due> Sender::due_profiles(OpenWindow& window, bool sends_doubts, bool hurry) {
  std::vector<size_t> unfinished;
  for (size_t i = 0; i < window.progress().size(); ++i) {
    if (!window.progress()[i].done()) unfinished.push_back(i);
  }
  std::ranges::stable_sort(unfinished, {},
                           [&](size_t i) { return failures_.count({window.id(), i}); });
  const SteadyTime now = steady_now();
  // Only the server can say whether its time will do, whatever else would hold it back.
  const bool is_probe = window.waiting().parked != Parked::No;
  std::vector<Due> due;
  std::optional<SteadyTime> later;
  const auto due_at = [&later](SteadyTime at) { later = std::min(later.value_or(at), at); };
  for (const size_t profile : unfinished) {
    const SeriesKey series = series_key(window.profiles()[profile]);
    const SteadyTime not_before = failures_.not_before({window.id(), profile});
    if (window.progress()[profile].in_doubt && !sends_doubts) {
      due_at(hurry ? SteadyTime::max() : now + destination_.backoff.settle);
    } else if (!is_probe && admission_.holds_back(series, window.id())) {
      continue;
    } else if (not_before > now && !hurry) {
      due_at(not_before);
    } else {
      due.push_back({&window, profile, series});
    }
  }
  if (!due.empty() || unfinished.empty()) return due;
  if (later) {
    schedule_.defer(window.id(), *later);
  } else {
    outbox_.park(std::array{window.id()}, Parked::ByLimit);
  }
  return due;
}

bool Sender::post(const Round& round, const OpenWindows& windows) {
  // What is in flight is in doubt on disk before it leaves.
  for (const auto& window : windows) window->save(true);
  RoundResult result{.began = steady_now(),
                     .is_fresh = windows.front()->id() == fresh_,
                     .profiles = round.profiles()};
  std::vector<Failed> failed;
  destination_.connection.send(round.calls(), [&](size_t call, pyroscope::Reply reply) {
    const Round::Request& request = round.requests()[call];
    OpenWindow& window = *request.parts.front().window;
    if (reply.status != 0) result.bytes += request.bytes;
    if (reply.verdict == Verdict::Accepted) {
      ++result.answered;
      return accept(request);
    }
    if (leaves_doubt(request, reply)) {
      doubted_at_[window.id()] = steady_now();
    } else {
      for (const Round::Part& part : request.parts) window.set_progress(part.profile, part.before);
      window.save();
    }
    if (reply.verdict == Verdict::Cancelled) return;
    result.answered += pyroscope::is_about_data(reply.verdict) ? 1 : 0;
    failed.push_back({&request, std::move(reply)});
  });
  failures_.start_round(result.answered);
  for (const Failed& each : failed) take_failure(each, result);
  const SteadyTime now = steady_now();
  schedule_.record(result, now);
  if (result.is_outage) {
    verifier_.note_outage();
    labels_.note_outage();
  } else if (result.answered > 0) {
    health_.up(now);
  }
  return !result.is_outage && !result.is_throttled;
}

void Sender::accept(const Round::Request& request) {
  OpenWindow& window = *request.parts.front().window;
  outbox_.note_accepted(destination_.name);
  for (const Round::Part& part : request.parts) window.set_progress(part.profile, part.after);
  window.save();
  parking_.passed(window);
  for (const Round::Part& part : request.parts) {
    tally_.sent += part.after.done() ? 1 : 0;
    failures_.clear({window.id(), part.profile});
    admission_.admit(part.series);
    verifier_.note_accepted(window.profiles()[part.profile],
                            window.time_of(part.profile) + 1ms * uint32_t{part.before.pieces});
    health_.accepted(window.id(), service_of(window, part.profile), part.sent_bytes);
  }
}

void Sender::take_failure(const Failed& failed, RoundResult& result) {
  const auto& [request, reply] = failed;
  const Round::Part& part = request->parts.front();
  const OpenWindow& window = *part.window;
  const bool is_shared = request->parts.size() > 1;
  const SteadyTime now = steady_now();
  if (reply.verdict == Verdict::OutOfWindow) {
    schedule_.probed(parking_.refused(window, reply), now);
    // One that an earlier run left says nothing about new ones.
    health_.parked(window.waiting().clock ? window.id() : 0, reply, now);
  } else if (reply.verdict == Verdict::TooLarge && request->bytes > min_request_bytes &&
             (is_shared || part.stacks > 1)) {
    // This server's limits are below the defaults.
    max_request_bytes_ = std::clamp(request->bytes / 2, min_request_bytes, max_request_bytes_);
    log::debug("{}; requests are now at most {} bytes", reply.problem, max_request_bytes_);
  } else if (is_shared &&
             (pyroscope::is_about_data(reply.verdict) || reply.verdict == Verdict::Faulted)) {
    // Each goes alone next, to find the one that is at fault.
    for (const Round::Part& each : request->parts) admission_.distrust(each.series);
    health_.failed(reply, request->parts.size(), now);
  } else if (reply.verdict == Verdict::SeriesLimit && part.is_split) {
    part.window->set_progress(part.profile,
                              labels_.refused(window, part.profile, part.before, part.after));
  } else if (reply.verdict == Verdict::SeriesLimit) {
    parking_.passed(window);
    admission_.hold(part.series, window.id(), now);
    health_.parked(window.id(), reply, now);
  } else if (pyroscope::is_about_data(reply.verdict)) {
    give_up(part, reply);
  } else {
    retry_later(failed, result);
  }
}

void Sender::retry_later(const Failed& failed, RoundResult& result) {
  const auto& [request, reply] = failed;
  const Round::Part& part = request->parts.front();
  const Failures::Key key{part.window->id(), part.profile};
  const SteadyTime now = steady_now();
  const bool is_shared = request->parts.size() > 1;
  Failures::Blame blame = Failures::Blame::Server;
  if (!is_shared) blame = failures_.record(key, reply.verdict, now);
  if (blame == Failures::Blame::GiveUp) return give_up(part, reply);
  if (blame == Failures::Blame::Profile && reply.verdict == Verdict::Faulted) {
    admission_.distrust(part.series);
  }
  const bool is_over_rate = reply.verdict == Verdict::RateLimited;
  const bool is_large_stack = !is_shared && part.stacks == 1 && part.bytes > min_request_bytes;
  const bool is_own_limit =
      is_over_rate ? is_large_stack
                   : reply.verdict == Verdict::Throttled && blame == Failures::Blame::Profile;
  if (is_own_limit && failures_.count(key) >= max_throttled_tries) {
    admission_.hold(part.series, key.first, now);
    return health_.parked(key.first, reply, now);
  }
  health_.failed(reply, request->parts.size(), now);
  result.retry_after = std::max(result.retry_after, reply.retry_after);
  result.is_throttled |= pyroscope::is_throttling(reply.verdict);
  result.is_over_rate |= is_over_rate && !is_large_stack;
  const bool may_pass_smaller =
      is_over_rate && (is_large_stack || schedule_.round_bytes() > min_request_bytes);
  if (blame == Failures::Blame::Profile || may_pass_smaller) return;
  result.is_outage = true;
  health_.down(reply, now);
}

void Sender::give_up(const Round::Part& part, const pyroscope::Reply& reply) {
  ++tally_.refused;
  part.window->set_progress(part.profile, part.after);
  failures_.clear({part.window->id(), part.profile});
  admission_.distrust(part.series);
  health_.refused(part.window->id(), service_of(*part.window, part.profile), reply.problem,
                  steady_now());
}

}  // namespace wick::delivery
