#include "query/verdict/work.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "profile/stack_trie.hpp"

namespace wick::query {
namespace {

// Costs are in squared deviations, as misfit's are.
constexpr double change_cost = 12;
constexpr double other_change_cost = 1.5 * change_cost;  // a deploy mostly changes own code
constexpr double unequal_work_cost = 0.6 * change_cost;
constexpr double near_tie = 0.3 * change_cost;
constexpr double equal_work_spread = 0.15;
// Of two ratios that tie, the one that leaves this much more of the samples unchanged is right.
constexpr double decisive_share = 0.35;

constexpr double least_branch_samples = 8;
constexpr double least_caller_share = 0.01;
constexpr double least_branch_share = 0.0005;
constexpr size_t max_branch_depth = 64;
constexpr size_t steps_each_way = 105;
constexpr double log_step = 0.04;

// By ratio. The last two are for code that is gone, and for code that is new.
constexpr size_t finite_ratios = 2 * steps_each_way + 1;
using Costs = std::array<double, finite_ratios + 2>;

struct CountedTrie {
  CountedTrie() : totals(1) {}

  void add(std::span<const SharedId> path, const Counts& counts) {
    StackTrie::NodeId node = StackTrie::root;
    totals[node] += counts;
    for (const SharedId id : path) {
      node = trie.child(node, id);
      totals.resize(trie.size());
      totals[node] += counts;
    }
  }

  bool has(StackTrie::NodeId node, double least_share, const Counts& whole) const {
    const Counts& total = totals[node];
    return total.sum() >= least_branch_samples &&
           std::max(total.base / whole.base, total.next / whole.next) >= least_share;
  }

  StackTrie trie;
  std::vector<Counts> totals;
};

// Each trace as far as its callers are wide, then its last function and what that called. So a
// function that is called from everywhere still stands out from its neighbours.
CountedTrie shortened_traces(const Evidence& evidence) {
  const auto callers_of = [](const Trace& trace) {
    return std::span(trace.chain).first(std::min(trace.chain.size(), max_branch_depth));
  };
  CountedTrie callers;
  for (const Trace& trace : evidence.traces) {
    if (trace.is_own) callers.add(callers_of(trace), trace.counts);
  }
  CountedTrie shortened;
  std::vector<SharedId> path;
  for (const Trace& trace : evidence.traces) {
    if (!trace.is_own) continue;
    path.clear();
    StackTrie::NodeId node = StackTrie::root;
    for (const SharedId id : callers_of(trace)) {
      node = callers.trie.child(node, id);
      if (!callers.has(node, least_caller_share, evidence.total)) break;
      path.push_back(id);
    }
    if (path.size() < trace.chain.size()) path.push_back(trace.chain.back());
    if (!trace.tail.empty()) path.push_back(trace.tail.front());
    shortened.add(path, trace.counts);
  }
  return shortened;
}

// The tree of the application's functions, in which a branch too thin to tell anything counts as
// its caller's self.
struct OwnTree {
  explicit OwnTree(const Evidence& evidence) {
    const CountedTrie counted = shortened_traces(evidence);
    const auto& [trie, totals] = counted;
    other = evidence.total - totals[0];
    std::vector<size_t> kept(trie.size());
    self = {totals[0]};
    parents = {0};
    for (StackTrie::NodeId node = 1; node < trie.size(); ++node) {
      const Counts& total = totals[node];
      if (!counted.has(node, least_branch_share, evidence.total)) continue;
      kept[node] = self.size();
      parents.push_back(kept[trie[node].parent]);
      self[parents.back()] = self[parents.back()] - total;
      self.push_back(total);
    }
  }

  std::vector<size_t> parents;  // each is before its children
  std::vector<Counts> self;
  Counts other;  // outside the application's functions
};

// Sankoff's parsimony: each branch runs at its caller's ratio, or pays for a change.
Costs costs_of(const OwnTree& tree, const Costs& ratios, double drift) {
  std::map<size_t, Costs> open;
  for (size_t node = tree.self.size(); node-- > 0;) {
    Costs& costs = open[node];
    for (size_t at = 0; at < costs.size() && tree.self[node].sum() > 0.5; ++at)
      costs[at] += std::min(misfit(tree.self[node], ratios[at], drift), change_cost);
    if (node == 0) break;
    const double changed = std::ranges::min(costs) + change_cost;
    Costs& callers = open[tree.parents[node]];
    for (size_t at = 0; at < costs.size(); ++at) callers[at] += std::min(costs[at], changed);
    open.erase(node);
  }
  return open[0];
}

double cost_of_work(double ratio, std::span<const double> usual) {
  double nearness = usual.empty() ? 1 : 0;
  for (const double each : usual) {
    const double distance = std::log(ratio / each) / equal_work_spread;
    nearness = std::max(nearness, std::exp(-distance * distance / 2));
  }
  return unequal_work_cost * (1 - nearness);
}

// The ratio of all the code that fits `rough`, in which no one function weighs too much.
Work refine(const OwnTree& tree, const Counts& total, double rough, double drift) {
  Counts weighted;
  double precision = 0;
  double unchanged = 0;
  const auto consider = [&](const Counts& counts, double its_drift) {
    if (counts.sum() < 0.5 || misfit(counts, rough, its_drift) >= change_cost) return;
    const double information = counts.sum() * rough / ((1 + rough) * (1 + rough));
    const double weight = 1 / (1 + its_drift * its_drift * information);
    weighted += {weight * counts.base, weight * counts.next};
    precision += weight * information;
    unchanged += (counts.base / total.base + counts.next / total.next) / 2;
  };
  for (const Counts& self : tree.self) consider(self, drift);
  consider(tree.other, other_drift);
  if (weighted.base <= 0 || weighted.next <= 0) return {rough, drift, 0};
  return {weighted.next / weighted.base, std::sqrt(drift * drift + 1 / precision), unchanged};
}

// What the functions stray by beyond sampling, going by the median one.
double measure_drift(const OwnTree& tree, double ratio) {
  constexpr double median_misfit = 0.455;
  constexpr double least_samples = 40;
  constexpr size_t least_witnesses = 5;
  std::vector<Counts> witnesses;
  std::ranges::copy_if(tree.self, std::back_inserter(witnesses), [&](const Counts& counts) {
    return counts.sum() >= least_samples && misfit(counts, ratio, other_drift / 2) < change_cost;
  });
  if (witnesses.size() < least_witnesses) return least_own_drift;
  double drift = least_own_drift;
  const auto fits = [&](const Counts& counts) {
    return misfit(counts, ratio, drift) <= median_misfit;
  };
  while (drift < other_drift / 2 &&
         2 * std::ranges::count_if(witnesses, fits) < std::ssize(witnesses))
    drift *= 1.1;
  return drift;
}

std::vector<Work> likeliest(const OwnTree& tree, const Counts& total, std::span<const double> usual,
                            double drift) {
  Costs ratios;
  for (size_t at = 0; at < finite_ratios; ++at) {
    const double steps = static_cast<double>(at) - steps_each_way;
    ratios[at] = total.next / total.base * std::exp(steps * log_step);
  }
  ratios[finite_ratios] = 1e-9 * ratios.front();
  ratios[finite_ratios + 1] = 1e9 * ratios[finite_ratios - 1];
  Costs costs = costs_of(tree, ratios, drift);
  const auto finite = std::span(costs).first(finite_ratios);
  for (size_t at = 0; at < finite.size(); ++at) {
    finite[at] += std::min(misfit(tree.other, ratios[at], other_drift), other_change_cost) +
                  cost_of_work(ratios[at], usual);
  }
  const double limit = std::ranges::min(finite) + near_tie;
  std::vector<Work> found;
  for (auto from = finite.begin(); from != finite.end();) {
    const auto to = std::find_if(from, finite.end(), [&](double cost) { return cost > limit; });
    if (to != from) {
      const double rough = ratios[std::min_element(from, to) - finite.begin()];
      found.push_back(refine(tree, total, rough, drift));
    }
    from = to == finite.end() ? to : to + 1;
  }
  std::ranges::stable_sort(found, std::greater(), &Work::unchanged);
  const double most = found.front().unchanged;
  std::erase_if(found, [&](const Work& work) { return work.unchanged < most - decisive_share; });
  return found;
}

}  // namespace

std::vector<Work> estimate_work(const Evidence& evidence, std::span<const double> usual) {
  const OwnTree tree(evidence);
  std::vector<Work> likely = likeliest(tree, evidence.total, usual, least_own_drift);
  const double drift = measure_drift(tree, likely.front().ratio);
  return drift > least_own_drift ? likeliest(tree, evidence.total, usual, drift) : likely;
}

}  // namespace wick::query
