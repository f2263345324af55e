// Sends an outbox to one destination, a round of requests at a time, and acts on the answers. One
// thread. A round holds under 2 MB of requests, and the files of its windows.
#pragma once

#include "delivery/admission.hpp"
#include "delivery/failures.hpp"
#include "delivery/health.hpp"
#include "delivery/parking.hpp"
#include "delivery/round.hpp"
#include "delivery/schedule.hpp"
#include "delivery/verifier.hpp"

namespace wick::delivery {

class Sender {
 public:
  // What to do about a push in doubt.
  struct Policy {
    bool sends_unchecked = true;  // if the server cannot be asked; otherwise `send` fails
    // They come from no failure. So what is there counts at once, and what was last sent long ago
    // is taken for missing even while the server hides this run's own pushes.
    bool doubts_are_routine = false;
  };

  // Profiles. One that is sent in pieces counts as refused for each piece that is.
  struct Tally {
    uint64_t sent = 0;
    uint64_t found = 0;  // on the server already
    uint64_t refused = 0;
  };

  Sender(history::Outbox& outbox, Health& health, Destination destination, Policy policy);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;

  // The window that goes first. Its profiles, if given, spare reading it back.
  void set_fresh(history::WindowId window, SharedProfiles profiles);

  // Nothing if no window waits. With `hurry` it waits less, and asks and probes nothing.
  std::optional<Schedule::Turn> next(bool hurry);
  // False if anything failed.
  [[nodiscard]] Result<bool> send(const Schedule::Turn& turn, bool hurry);

  // From any thread.
  void cancel() { destination_.connection.cancel(); }

  const Tally& tally() const { return tally_; }
  uint32_t failed_rounds() const { return schedule_.failed_rounds(); }
  Verifier& verifier() { return verifier_; }

 private:
  struct Due {
    OpenWindow* window = nullptr;
    size_t profile = 0;
    SeriesKey series = 0;
  };
  struct Failed {
    const Round::Request* request = nullptr;
    pyroscope::Reply reply;
  };

  OpenWindow* open(const history::Waiting& window, OpenWindows& windows);
  void cannot_read(history::WindowId window, const Error& error);
  SteadyTime last_sent(const history::Waiting& window) const;
  Verifier::Readiness resolve_doubts(const Schedule::Turn& turn, OpenWindows& windows);
  Round::Limits limits_for(const Schedule::Turn& turn, const OpenWindow& first) const;
  std::vector<Due> due_profiles(OpenWindow& window, bool sends_doubts, bool hurry);
  void add_later_windows(const Schedule::Turn& turn, OpenWindows& windows, std::vector<Due>& due);
  bool post(const Round& round, const OpenWindows& windows);
  void accept(const Round::Request& request);
  void take_failure(const Failed& failed, RoundResult& result);
  void retry_later(const Failed& failed, RoundResult& result);
  void give_up(const Round::Part& part, const pyroscope::Reply& reply);

  history::Outbox& outbox_;
  Health& health_;
  Destination destination_;
  const Policy policy_;
  Schedule schedule_;
  Failures failures_;
  Admission admission_;
  Parking parking_;
  Verifier verifier_;
  LabelSending labels_{destination_};

  const SteadyTime started_ = steady_now();
  std::map<history::WindowId, SteadyTime> doubted_at_;
  size_t max_request_bytes_ = pyroscope::limits::request_bytes;
  history::WindowId fresh_ = 0;
  SharedProfiles fresh_profiles_;
  Tally tally_;
};

}  // namespace wick::delivery
