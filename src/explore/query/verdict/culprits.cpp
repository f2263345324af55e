#include "query/verdict/culprits.hpp"

#include <cmath>
#include <deque>
#include <ranges>

#include "query/verdict/traces.hpp"

namespace wick::query {
namespace {

constexpr size_t max_culprits = 10;
constexpr size_t max_suspects = 40;
constexpr double chance_of_a_false_culprit = 0.01;
// A smaller change is not worth a line, unless the limit is lower still.
constexpr double least_points = 2;
constexpr double least_other_points = 10;

constexpr double most_growth = 0.7;  // what holds this much of a growth explains it
constexpr double nearly_all = 0.8;
constexpr double next_to_nothing = 0.02;
constexpr size_t few_callees = 3;
constexpr double plain_misfit = 9;
constexpr double telling_misfit = 4.5;

// Works through the application's functions, or through the others.
class Search {
 public:
  Search(const Evidence& evidence, const Yardstick& yardstick, Traces open, bool of_own)
      : evidence_(evidence),
        yardstick_(yardstick),
        ratio_(yardstick.work.ratio),
        drift_(yardstick.work.drift),
        least_(std::min(least_points, yardstick.limit)),
        open_(std::move(open)),
        is_cleared_(evidence.functions) {
    if (!of_own && !yardstick.is_by_amount) {
      drift_ = std::hypot(other_drift, drift_);
      least_ = std::max(least_other_points, yardstick.limit);
    }
    // The more functions could stand out, the further one strays by luck.
    const auto large = std::ranges::count_if(totals(), [&](const Total& total) {
      return total.counts.next > least_ / 100 * evidence.total.next;
    });
    clear_misfit_ =
        2 * std::log(std::max(static_cast<double>(large), 3.0) / chance_of_a_false_culprit);
  }

  // Returns the traces that no culprit explains.
  Traces find(std::vector<Culprit>& found) && {
    for (const bool wants_clear : {true, false}) {
      const double least = wants_clear ? least_ : std::max(least_, yardstick_.limit);
      for (size_t tries = 0; tries < max_suspects && found.size() < max_culprits; ++tries) {
        const SharedId suspect = next_suspect(least, wants_clear);
        if (suspect == no_function) break;
        const Culprit culprit = examine(suspect);
        if (culprit.points <= least + 1e-9 || (wants_clear && !culprit.is_clear)) {
          is_cleared_[suspect] = true;
          continue;
        }
        found.push_back(culprit);
        std::erase_if(open_, [&](const Trace* trace) { return passes(*trace, culprit.function); });
      }
      is_cleared_.assign(is_cleared_.size(), false);
    }
    return std::move(open_);
  }

 private:
  struct Total {
    Counts counts;
    size_t depth = SIZE_MAX;  // the least
  };
  using Entry = std::pair<SharedId, Counts>;

  std::vector<Total> totals() const {
    std::vector<Total> totals(evidence_.functions);
    for (const Trace* trace : open_) {
      for (size_t depth = 0; depth < trace->chain.size(); ++depth) {
        Total& total = totals[trace->chain[depth]];
        total.counts += trace->counts;
        total.depth = std::min(total.depth, depth);
      }
    }
    return totals;
  }

  double excess(const Counts& counts) const { return counts.excess(ratio_); }
  bool grew(const Counts& counts, double by_misfit) const {
    return excess(counts) > 0 && misfit(counts, ratio_, drift_) > by_misfit;
  }
  bool is_new(const Counts& counts) const {
    return ratio_ * counts.base < next_to_nothing * counts.next;
  }

  // The share that it would have gained if nothing else had changed. That says too little of a
  // function that had most of the time already.
  double points(const Counts& counts) const {
    const double before = ratio_ * evidence_.total.base;
    if (yardstick_.is_by_amount) return 100 * excess(counts) / before;
    const double room = std::max(1 - counts.base / evidence_.total.base, 0.5);
    return 100 * room * excess(counts) / (before + std::max(excess(counts), 0.0));
  }

  double noise(const Counts& counts) const {
    double low = ratio_ * counts.base;
    double high = 4 * (low + evidence_.total.next + clear_misfit_ * (1 + ratio_));
    for (int step = 0; step < 40; ++step) {
      const double middle = (low + high) / 2;
      (grew({counts.base, middle}, clear_misfit_) ? high : low) = middle;
    }
    return points({counts.base, high});
  }

  // The outermost function that holds most of the largest growth.
  SharedId next_suspect(double least, bool wants_clear) const {
    const std::vector<Total> all = totals();
    std::vector<SharedId> suspects;
    double largest = 0;
    for (SharedId id = 0; id < all.size(); ++id) {
      const Counts& counts = all[id].counts;
      if (is_cleared_[id] || points(counts) <= least) continue;
      if (wants_clear && !grew(counts, telling_misfit)) continue;
      suspects.push_back(id);
      largest = std::max(largest, excess(counts));
    }
    std::erase_if(suspects,
                  [&](SharedId id) { return excess(all[id].counts) < most_growth * largest; });
    if (suspects.empty()) return no_function;
    return std::ranges::min(suspects, {}, [&](SharedId id) {
      return std::pair(all[id].depth, -excess(all[id].counts));
    });
  }

  std::vector<Entry> by_growth(const CountsById& counts) const {
    std::vector<Entry> sorted(counts.begin(), counts.end());
    std::ranges::stable_sort(sorted, {}, [&](const Entry& each) { return -excess(each.second); });
    return sorted;
  }

  // The part of what it did that grew as the whole did, if that is more than one callee.
  double even_part(SharedId function, const Traces& traces) const {
    const Counts whole = counts_of(traces);
    // A leak is not a matter of more calls.
    if (whole.base == 0 || whole.next == 0 || yardstick_.is_by_amount) return 0;
    const double growth = whole.next / whole.base;
    // The rival reading is that only the callee that grew most has changed.
    const Counts rest = whole - by_growth(counts_by(traces, callee_in(function))).front().second;
    if (rest.sum() < 0.5 ||
        misfit(rest, ratio_, drift_) - misfit(rest, growth, drift_) < telling_misfit)
      return 0;
    const auto spender = [&](const Trace& trace) {
      return trace.chain.back() == function ? callee_in(function)(trace) : trace.chain.back();
    };
    Counts alike;
    for (const auto& [id, counts] : counts_by(traces, spender)) {
      if (misfit(counts, growth, 2 * drift_) <= plain_misfit) alike += counts;
    }
    return std::min(alike.base / whole.base, alike.next / whole.next);
  }
  bool is_even(SharedId function, const Traces& traces) const {
    return even_part(function, traces) >= 0.85;
  }

  // More requests to one handler make all of it grow alike, and the server's overhead a little.
  bool may_be_traffic(SharedId function, const Traces& traces) const {
    constexpr double least_overhead_samples = 30;
    constexpr double overhead_drift = 0.08;
    if (!traces.front()->is_own || even_part(function, traces) < 0.95) return false;
    Traces all;
    for (const Trace& trace : evidence_.traces) {
      if (trace.is_own) all.push_back(&trace);
    }
    const Counts own = counts_of(all);
    Counts overhead = evidence_.total - own;
    const Trace& busiest = **std::ranges::max_element(
        traces, {}, [](const Trace* trace) { return trace->counts.sum(); });
    for (const SharedId caller : busiest.chain) {
      if (caller == function) break;
      // Only a dispatcher, which nearly everything passes, may lie above a handler.
      const Traces passing = through(all, caller);
      if (counts_of(passing).base < nearly_all * own.base) return false;
      overhead += counts_by_callee(passing, caller)[no_function];
    }
    const Counts whole = counts_of(traces);
    // Requests are taken to be shared out as half of their time is.
    const double expected = ratio_ + excess(whole) / own.base / 2;
    const bool stayed = overhead.excess(std::sqrt(ratio_ * expected)) < 0 &&
                        misfit(overhead, expected, overhead_drift) > plain_misfit;
    return overhead.sum() >= least_overhead_samples && !stayed;
  }

  // The callee from which it only inherits its growth, if there is one.
  SharedId source_of_growth(SharedId function, const Traces& traces) const {
    const Counts whole = counts_of(traces);
    if (is_even(function, traces)) return no_function;
    CountsById parts = counts_by_callee(traces, function);
    const double in_self = std::max(excess(parts[no_function]), 0.0);
    parts.erase(no_function);
    const std::vector<Entry> callees = by_growth(parts);
    if (callees.empty()) return no_function;
    const auto& [first, largest] = callees.front();
    // Of a new wrapper, it is the new work that needs a name.
    const bool passes_on = evidence_.wrapped[1].contains(function) && is_new(largest);
    if (is_new(whole) && !passes_on && !evidence_.has_hidden[0][function]) return no_function;
    if (excess(largest) >= most_growth * excess(whole)) return first;
    // There may be several separate changes, each of which counts by itself.
    double explained = in_self;
    size_t new_ones = 0;
    for (const auto& [callee, counts] : callees | std::views::take(few_callees)) {
      if (!grew(counts, plain_misfit)) continue;
      explained += excess(counts);
      new_ones += is_new(counts) ? 1 : 0;
    }
    const double limit = yardstick_.limit;
    const bool are_separate =
        explained >= most_growth * excess(whole) && excess(largest) > in_self && new_ones < 2;
    return are_separate && (points(largest) > limit || points(whole) <= limit) ? first
                                                                               : no_function;
  }

  // Whether it costs its other callers what it did, so that these only call it more.
  bool is_unchanged_elsewhere(SharedId function, SharedId caller, const Counts& here) const {
    // Not the stacks that were cut off above it, which may well come from that caller.
    Counts rest;
    for (const Trace* trace : through(open_, function)) {
      const SharedId other = beside(trace->chain, function, -1);
      if (other != no_function && other != caller) rest += trace->counts;
    }
    if (rest.base < 0.5) return false;
    const double halfway = std::sqrt(ratio_ * here.next / std::max(here.base, 1.0));
    return rest.excess(halfway) < 0 && misfit(rest, halfway, drift_) > telling_misfit &&
           !grew(rest, plain_misfit);
  }

  // What it only took over: its caller's own lines or calls of libraries, or the work of a function
  // that it replaced.
  double taken_over(SharedId function, const Traces& traces) const {
    const auto caller_in = [&](const Trace& trace) { return beside(trace.chain, function, -1); };
    const SharedId caller = by_growth(counts_by(traces, caller_in)).front().first;
    const bool replaces = is_new(counts_of(traces));
    const Traces beside_it = caller == no_function ? open_ : through(open_, caller);
    double lost = 0;
    for (const auto& [sibling, counts] : counts_by_callee(beside_it, caller)) {
      const bool is_gone = counts.next < next_to_nothing * ratio_ * counts.base;
      if (sibling != no_function && replaces && is_gone) lost -= excess(counts);
    }
    Traces in_caller;
    std::ranges::copy_if(beside_it, std::back_inserter(in_caller), [&](const Trace* trace) {
      return !trace->chain.empty() && trace->chain.back() == caller;
    });
    for (const auto& [library, counts] : counts_by(in_caller, callee_in(caller))) {
      const double less = -excess(counts);
      if (less <= 0) continue;
      lost += library == no_function
                  ? less
                  : std::clamp(excess(counts_of(through(traces, library))), 0.0, less);
    }
    return lost;
  }

  // A library's function that grew for many callers explains more than any of them does.
  SharedId shared_source(SharedId function, const Traces& traces) const {
    const double growth = excess(counts_of(traces));
    const double needed = (is_even(function, traces) ? 1.5 : nearly_all) * growth;
    std::vector<Total> called(evidence_.functions);
    std::vector<Counts> called_here(evidence_.functions);
    for (const Trace* trace : open_) {
      const bool is_here = passes(*trace, function);
      for (size_t depth = 0; depth < trace->tail.size(); ++depth) {
        const SharedId id = trace->tail[depth];
        called[id].counts += trace->counts;
        called[id].depth = std::min(called[id].depth, depth);
        if (is_here) called_here[id] += trace->counts;
      }
    }
    SharedId found = no_function;
    for (SharedId id = 0; id < called.size(); ++id) {
      const auto& [counts, depth] = called[id];
      if (excess(counts) < needed || excess(called_here[id]) < nearly_all * growth ||
          is_new(counts) || !grew(counts, clear_misfit_) ||
          (found != no_function && depth < called[found].depth))
        continue;
      const auto callers = by_growth(
          counts_by(through(open_, id), [](const Trace& trace) { return trace.chain.back(); }));
      if (excess(callers.front().second) < 0.5 * excess(counts)) found = id;
    }
    return found;
  }

  Entry callee_of(SharedId function, const Traces& traces) const {
    const auto callees = by_growth(counts_by(traces, callee_in(function)));
    const bool holds_it = excess(callees.front().second) >= excess(counts_of(traces)) / 3;
    return holds_it ? callees.front() : Entry(no_function, {});
  }

  Culprit examine(SharedId suspect) const {
    std::vector<Entry> path;
    Traces traces = open_;
    for (SharedId function = suspect;
         function != no_function && std::ranges::count(path, function, &Entry::first) == 0;
         function = source_of_growth(function, traces)) {
      traces = through(traces, function);
      path.emplace_back(function, counts_of(traces));
    }
    while (path.size() > 1 && is_unchanged_elsewhere(path.back().first, path[path.size() - 2].first,
                                                     path.back().second))
      path.pop_back();
    const SharedId library = shared_source(path.back().first, through(open_, path.back().first));
    const SharedId function = library == no_function ? path.back().first : library;
    traces = through(open_, function);
    const Counts seen = counts_of(traces);
    Counts counts = seen;
    if (library == no_function) counts.base += taken_over(function, traces) / ratio_;
    // What is under the limit is only worth a line if there is no doubt of it.
    const double needed = (points(counts) > yardstick_.limit ? 1 : 2) * clear_misfit_;
    // Drift scales a whole function, and does not single out one of its calls.
    const auto [callee, in_callee] = callee_of(function, traces);
    const bool is_clear =
        grew(counts, needed) || (grew(counts, telling_misfit) && grew(in_callee, 3 * needed));
    return {function,
            callee == no_function ? std::nullopt : std::optional(callee),
            excess(counts),
            points(counts),
            is_clear ? std::min(noise(counts), points(counts)) : noise(counts),
            is_clear,
            is_new(seen),
            is_even(function, traces),
            library == no_function && may_be_traffic(function, traces)};
  }

  const Evidence& evidence_;
  const Yardstick& yardstick_;
  double ratio_;
  double drift_;
  double least_;
  double clear_misfit_ = 0;
  Traces open_;                   // that no culprit has explained yet
  std::vector<bool> is_cleared_;  // by function
};

// A function that only seems to be called more often is, by the new one that now makes those calls.
void blame_new_caller(Culprit& culprit, const Evidence& evidence) {
  if (!culprit.grew_evenly || culprit.may_be_traffic) return;
  for (const auto& [wrapper, callees] : evidence.wrapped[1]) {
    const auto found = callees.find(culprit.function);
    if (callees.size() > 1 || found == callees.end() || found->second < culprit.excess) continue;
    culprit.callee = std::exchange(culprit.function, wrapper);
    culprit.is_new = true;
    culprit.grew_evenly = false;
    return;
  }
}

}  // namespace

std::vector<Culprit> find_culprits(const Evidence& evidence, const Yardstick& yardstick) {
  std::vector<Culprit> found;
  Traces own;
  Traces others;
  for (const Trace& trace : evidence.traces) (trace.is_own ? own : others).push_back(&trace);
  std::deque<Trace> tails;
  for (const Trace* trace : Search(evidence, yardstick, std::move(own), true).find(found))
    others.push_back(&tails.emplace_back(Trace{.chain = trace->tail, .counts = trace->counts}));
  for (Culprit& culprit : found) blame_new_caller(culprit, evidence);
  std::ranges::stable_sort(found, std::greater(), &Culprit::excess);
  std::erase_if(others, [](const Trace* trace) { return trace->chain.empty(); });
  Search(evidence, yardstick, std::move(others), false).find(found);
  std::ranges::stable_sort(found, std::greater(), [&](const Culprit& culprit) {
    return std::tuple(culprit.is_clear, culprit.points > yardstick.limit, !culprit.may_be_traffic);
  });
  return found;
}

}  // namespace wick::query
