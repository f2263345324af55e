#include "delivery/verifier.hpp"

#include <algorithm>
#include <map>

namespace wick::delivery {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_queries_at_once = 4;
constexpr size_t max_series_asked = 64;
// The server walks a range millisecond by millisecond.
constexpr Duration longest_question = 15min;
// Well within any retention.
constexpr Duration witness_life = 10min;
constexpr Duration longest_proof_pause = 1h;

struct Doubt {
  OpenWindow* window = nullptr;
  size_t profile = 0;

  const Profile& series() const { return window->profiles()[profile]; }
  WallTime time() const { return window->time_of(profile); }
};

std::vector<std::vector<Doubt>> doubts_by_series(std::span<OpenWindow* const> windows) {
  std::vector<std::vector<Doubt>> groups;
  std::map<SeriesKey, size_t> places;
  for (OpenWindow* window : windows) {
    for (size_t i = 0; i < window->progress().size(); ++i) {
      if (!window->progress()[i].in_doubt) continue;
      const Doubt doubt{window, i};
      const SeriesKey key = series_key(doubt.series());
      if (const auto place = places.find(key); place != places.end()) {
        std::vector<Doubt>& group = groups[place->second];
        if (abs(doubt.time() - group.front().time()) < longest_question) group.push_back(doubt);
      } else if (window == windows.front() && groups.size() < max_series_asked) {
        places[key] = groups.size();
        groups.push_back({doubt});
      }
    }
  }
  return groups;
}

// Each piece is a millisecond after the last, and its total tells where it ended, whatever the size
// of a request was then.
history::Progress after_stored_pieces(history::Progress progress, const Doubt& doubt,
                                      const pyroscope::Totals& totals) {
  const auto first = std::chrono::floor<std::chrono::milliseconds>(doubt.time());
  const auto next_total = [&] {
    const auto found = totals.find(first + 1ms * uint32_t{progress.pieces});
    return found == totals.end() ? 0 : found->second;
  };
  if (next_total() <= 0) return progress;
  // Damage is reported when the profile is to be sent.
  const auto profile = doubt.window->with_stacks(doubt.profile);
  if (!profile) return progress;
  const std::vector<Sample>& samples = (*profile)->samples;
  for (int64_t left = 0; progress.samples < samples.size(); ++progress.samples) {
    const int64_t value = samples[progress.samples].value;
    if (value <= 0) continue;
    if (left <= 0) {
      left = next_total();
      if (left <= 0) return progress;
      ++progress.pieces;
    }
    left -= value;
  }
  progress.samples = history::Progress::all;
  return progress;
}

}  // namespace

void Verifier::note_accepted(const Profile& profile, WallTime time) {
  const SteadyTime now = steady_now();
  if (!witness_ || witness_->is_lost || time < witness_->time ||
      now - witness_->accepted_at > witness_life) {
    witness_ = {{profile.labels, profile.value_type}, time, now};
  }
}

bool Verifier::is_proven() {
  if (is_proven_ || !witness_ || steady_now() < next_proof_) return is_proven_;
  std::ignore = shows_witness();
  proof_pause_ =
      std::min(std::max(2 * proof_pause_, destination_.backoff.settle), longest_proof_pause);
  next_proof_ = steady_now() + proof_pause_;
  return is_proven_;
}

Result<bool> Verifier::shows_witness() {
  if (!witness_) return true;
  const Question question =
      pyroscope::lookup_calls(witness_->series, {}, witness_->time, witness_->time);
  const bool shown = TRY(ask({&question, 1}))
                         .front()
                         .contains(std::chrono::floor<std::chrono::milliseconds>(witness_->time));
  witness_->is_lost = !shown && steady_now() - witness_->accepted_at > destination_.backoff.hidden;
  is_proven_ = shown || (is_proven_ && !witness_->is_lost);
  return shown;
}

bool Verifier::has_settled(WallTime time, SteadyTime sent) const {
  const Duration ago = steady_now() - sent;
  if (ago >= destination_.backoff.hidden) return true;
  // Storage that shows an older push, or one that came after this, is not hiding this.
  return ago >= destination_.backoff.settle && witness_ &&
         (witness_->time <= time || witness_->accepted_at > sent);
}

Verifier::Readiness Verifier::readiness(WallTime time, SteadyTime sent) {
  const SteadyTime now = steady_now();
  if (now < next_question_) return while_failing(now);
  if (!has_settled(time, sent)) return Readiness::NotYet;
  const Result<bool> shown = shows_witness();
  if (!shown) return after_failure(shown.error(), now);
  if (*shown) return Readiness::Ready;
  return after_failure({ErrorKind::Unavailable, "it does not show what it has accepted"}, now);
}

Verifier::Readiness Verifier::resolve(
    std::span<OpenWindow* const> windows, bool believes_absence,
    const std::function<void(const OpenWindow&, size_t profile)>& on_found) {
  std::set<std::string> names;
  for (const OpenWindow* window : windows) {
    for (const Profile& profile : window->profiles()) {
      for (const auto& [name, value] : profile.labels) names.insert(name);
    }
  }
  const auto groups = doubts_by_series(windows);
  std::vector<Question> questions;
  for (const std::vector<Doubt>& group : groups) {
    const auto [first, last] = std::ranges::minmax(group, {}, &Doubt::time);
    questions.push_back(
        pyroscope::lookup_calls(first.series(), names, first.time(),
                                last.time() + std::min(last.series().duration, longest_question)));
  }
  const SteadyTime began = steady_now();
  const auto answers = ask(questions);
  if (!answers) return after_failure(answers.error(), began);
  failing_since_.reset();
  bool has_found = false;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (const Doubt& doubt : groups[i]) {
      history::Progress progress =
          after_stored_pieces(doubt.window->progress()[doubt.profile], doubt, (*answers)[i]);
      progress.in_doubt = !progress.done() && !believes_absence;
      doubt.window->set_progress(doubt.profile, progress);
      if (!progress.done()) continue;
      has_found = true;
      on_found(*doubt.window, doubt.profile);
      // It was accepted at some time before any that matters.
      if (!witness_) witness_ = {{doubt.series().labels, doubt.series().value_type}, doubt.time()};
    }
  }
  return believes_absence || has_found ? Readiness::Ready : Readiness::NotYet;
}

Result<std::vector<pyroscope::Totals>> Verifier::ask(std::span<const Question> questions) {
  std::vector<pyroscope::MakeCall> calls;
  std::vector<size_t> askers;
  for (size_t i = 0; i < questions.size(); ++i) {
    calls.insert(calls.end(), questions[i].begin(), questions[i].end());
    askers.resize(calls.size(), i);
  }
  std::vector<pyroscope::Totals> answers(questions.size());
  std::optional<Error> error;
  for (size_t first = 0; first < calls.size() && !error; first += max_queries_at_once) {
    const auto some =
        std::span(calls).subspan(first, std::min(max_queries_at_once, calls.size() - first));
    const auto exchanges = pyroscope::send_queries(destination_.connection, some);
    for (size_t i = 0; i < exchanges.size(); ++i) {
      const pyroscope::Reply& reply = exchanges[i].reply;
      using enum pyroscope::Verdict;
      if (reply.verdict != Accepted) {
        const bool is_final = reply.verdict == Misconfigured || reply.verdict == Refused;
        error = {is_final ? ErrorKind::Rejected : ErrorKind::Unavailable, reply.problem};
      } else if (!pyroscope::add_totals(reply.body, answers[askers[first + i]])) {
        error = {ErrorKind::Rejected, "its answer cannot be read"};
      }
    }
  }
  if (!error) return answers;
  if (error->kind == ErrorKind::Rejected) is_proven_ = false;
  return Failure(*error);
}

Verifier::Readiness Verifier::after_failure(const Error& error, SteadyTime began) {
  last_error_ = error;
  if (error.kind == ErrorKind::Rejected) return Readiness::CannotAsk;
  const SteadyTime now = steady_now();
  // Queries that hang must leave most of the time to new windows.
  next_question_ = now + std::max(destination_.backoff.settle, 4 * (now - began));
  failing_since_ = failing_since_.value_or(now);
  const Readiness readiness = while_failing(now);
  if (readiness == Readiness::CannotAsk) is_proven_ = false;
  return readiness;
}

Verifier::Readiness Verifier::while_failing(SteadyTime now) const {
  const bool gives_up = failing_since_ && now - *failing_since_ >= destination_.backoff.patience;
  return gives_up ? Readiness::CannotAsk : Readiness::NotYet;
}

}  // namespace wick::delivery
