#include "delivery/resend.hpp"

#include <algorithm>
#include <thread>

#include "base/log.hpp"
#include "delivery/sender.hpp"

namespace wick::delivery {
namespace {

using namespace std::chrono_literals;

// Someone is waiting.
constexpr uint32_t max_failed_rounds = 4;
constexpr Duration patience_with_queries = 4s;

constexpr std::string_view force_advice = "--force sends it unchecked, which may count it twice";

Result<> send_all(Sender& sender, const HistoryRange& range, const Health& health) {
  const std::string url = health.stats().server;
  const auto is_live = [](const history::Waiting& each) {
    return each.parked == history::Parked::No;
  };
  bool has_waited = false;
  while (const auto turn = sender.next(false)) {
    if (std::ranges::none_of(range.waiting({}), is_live)) break;
    if (turn->at > steady_now() + 3s && !std::exchange(has_waited, true)) {
      log::info("waiting for the server, which may not show its latest pushes yet");
    }
    std::this_thread::sleep_until(turn->at);
    if (const auto sent = sender.send(*turn, false); !sent) {
      return fail(sent.error().kind, "cannot ask {} what it already has: {}; {}", url,
                  sent.error().message, force_advice);
    }
    if (sender.failed_rounds() >= max_failed_rounds) {
      return fail(ErrorKind::Unavailable, "cannot push to {}: {}", url,
                  health.stats().last_problem);
    }
  }
  return {};
}

// Until then, a second run would take it all for missing.
void wait_until_shown(Verifier& verifier, Duration longest) {
  const SteadyTime deadline = steady_now() + longest;
  for (bool is_first = true; !verifier.shows_witness().value_or(true); is_first = false) {
    if (steady_now() > deadline) {
      return log::warning(
          "the server does not show what it has accepted, so another run would send it again");
    }
    if (is_first) log::info("waiting for the server to show what it has accepted");
    std::this_thread::sleep_for(1s);
  }
}

}  // namespace

Result<ResendReport> resend(const RangeSelection& selection, Destination destination, bool force) {
  const auto range = TRY(HistoryRange::open(selection, destination.name));
  const WallTime horizon = wall_now() - pyroscope::limits::query_lookback;
  if (!force && std::ranges::any_of(range->waiting({}),
                                    [&](const auto& each) { return each.start < horizon; })) {
    return fail(ErrorKind::Invalid, "Pyroscope does not say what it has from before {}; {}",
                format_utc(horizon), force_advice);
  }
  destination.backoff.patience = patience_with_queries;
  const Duration hidden = destination.backoff.hidden;
  Health health;
  Sender sender(*range, health, std::move(destination),
                {.sends_unchecked = force, .doubts_are_routine = true});
  const Sender::Tally& tally = sender.tally();
  if (const Result<> sent = send_all(sender, *range, health); !sent) {
    if (tally.sent == 0) return Failure(sent.error());
    return with_context(sent.error(), fmt::format("stopped after {} profiles", tally.sent));
  }
  if (tally.sent > 0) wait_until_shown(sender.verifier(), hidden);

  const UploadStats stats = health.stats();
  ResendReport report{range->matching_windows(),
                      tally.sent,
                      tally.found,
                      tally.refused + range->parked_profiles(),
                      stats.unreadable_windows,
                      range->unclaimable_windows()};
  for (const std::string& reason :
       {stats.last_out_of_window, stats.last_limit, stats.last_refusal}) {
    if (report.refused > 0 && !reason.empty()) report.refusals.push_back(reason);
  }
  return report;
}

}  // namespace wick::delivery
