// Finds out whether the server stored a push that was not answered for. One thread. It has four
// queries in flight, and asks about 64 series at a time.
//
// An empty answer proves little by itself: the server may still be writing, dual storage hides a
// tenant's oldest push for minutes, and a gateway may answer in the server's place. So it is held
// against a witness, a push that the server has accepted and must be able to show.
#pragma once

#include <span>

#include "delivery/destination.hpp"
#include "delivery/open_window.hpp"
#include "pyroscope/lookup.hpp"

namespace wick::delivery {

class Verifier {
 public:
  enum class Readiness { Ready, NotYet, CannotAsk };

  explicit Verifier(Destination& destination) : destination_(destination) {}

  void note_accepted(const Profile& profile, WallTime time);
  // Queries that fail while pushes do say nothing about queries.
  void note_outage() { failing_since_.reset(); }

  // Whether the server has shown that it can be asked. Until it has, asks now and then.
  bool is_proven();
  // Whether it shows the oldest push that it accepted lately. So it does if there was none.
  [[nodiscard]] Result<bool> shows_witness();

  // Whether an empty answer would be believed now, for a push of this time that was last in flight
  // at `sent`. That may take a query.
  Readiness readiness(WallTime time, SteadyTime sent);
  // The part of that which takes none.
  bool has_settled(WallTime time, SteadyTime sent) const;

  // Replaces doubts with what the server holds, for series that are in doubt in the first window.
  // Calls `on_found` for each profile that it holds to the end. The doubt about the rest stays
  // unless it `believes_absence`.
  Readiness resolve(std::span<OpenWindow* const> windows, bool believes_absence,
                    const std::function<void(const OpenWindow&, size_t profile)>& on_found);

  const Error& last_error() const { return last_error_; }

 private:
  struct Witness {
    Profile series;  // without stacks
    WallTime time;
    SteadyTime accepted_at;
    bool is_lost = false;
  };
  using Question = std::vector<pyroscope::MakeCall>;

  // Rejected if it will not answer, and Unavailable if it may later.
  Result<std::vector<pyroscope::Totals>> ask(std::span<const Question> questions);
  Readiness after_failure(const Error& error, SteadyTime began);
  Readiness while_failing(SteadyTime now) const;

  Destination& destination_;
  std::optional<Witness> witness_;
  bool is_proven_ = false;
  Duration proof_pause_{};
  SteadyTime next_proof_;
  SteadyTime next_question_;
  std::optional<SteadyTime> failing_since_;
  Error last_error_;
};

}  // namespace wick::delivery
