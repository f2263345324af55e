#include "query/verdict/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace wick::query {
namespace {

constexpr SharedId no_process = UINT32_MAX;

enum class Use : uint8_t { Nothing, Process, Own, Other, NoWork };

std::vector<Use> uses_of(const SampledSide& side, bool is_by_amount) {
  std::vector<Use> uses;
  for (FunctionId id = 0; id < side.functions.all().size(); ++id) {
    const Function& function = side.functions[id];
    const bool is_idle = function.kind == FrameKind::Marker && function.name == idle_marker.name;
    const bool is_compiler = function.origin == Origin::Interpreter &&
                             formats::spelling::is_jit_compiler(function.text());
    if (!is_by_amount && (is_idle || is_compiler)) {
      uses.push_back(Use::NoWork);
    } else if (function.kind == FrameKind::Process) {
      uses.push_back(Use::Process);
    } else if (function.origin == Origin::None) {
      uses.push_back(Use::Nothing);
    } else {
      uses.push_back(side.functions.counts_as_own(id) ? Use::Own : Use::Other);
    }
  }
  return uses;
}

struct Route {
  SharedId process = no_process;
  std::vector<SharedId> chain;
  std::vector<SharedId> tail;

  auto operator<=>(const Route&) const = default;
};

void add_routes(const SampledSide& side, const std::vector<Use>& uses, double Counts::* count,
                size_t functions, std::map<Route, Counts>& routes) {
  std::vector<uint8_t> is_in_route(functions);
  const auto use_of = [&](const Call& call) { return uses[call.function]; };
  for (const StackSample::Stack& stack : side.sample.stacks()) {
    if (std::ranges::count(stack.calls, Use::NoWork, use_of) > 0) continue;
    const auto past_own =
        std::ranges::find(stack.calls.rbegin(), stack.calls.rend(), Use::Own, use_of).base();
    Route route;
    for (auto call = stack.calls.begin(); call != stack.calls.end(); ++call) {
      const SharedId id = side.shared[call->function];
      const Use use = use_of(*call);
      if (use == Use::Process) route.process = id;
      const bool is_kept = use == Use::Own || (use == Use::Other && call >= past_own);
      if (is_kept && std::exchange(is_in_route[id], 1) == 0)
        (use == Use::Own ? route.chain : route.tail).push_back(id);
    }
    for (const auto* ids : {&route.chain, &route.tail}) {
      for (const SharedId id : *ids) is_in_route[id] = 0;
    }
    routes[std::move(route)].*count += static_cast<double>(stack.value) / side.weight;
  }
}

// Processes that share code are one program under several names, as a server's workers are.
bool are_different_programs(const std::map<Route, Counts>& routes, size_t functions) {
  std::vector<SharedId> process_of(functions, no_process);
  for (const auto& [route, counts] : routes) {
    for (const SharedId id : route.chain) {
      const SharedId other = std::exchange(process_of[id], route.process);
      if (other != no_process && other != route.process) return false;
    }
  }
  return !routes.empty() && routes.begin()->first.process != routes.rbegin()->first.process;
}

}  // namespace

double misfit(const Counts& counts, double ratio, double drift) {
  const double all = counts.sum();
  if (all < 1e-6) return 0;
  const double chance = ratio / (1 + ratio);
  const auto term = [](double seen, double expected) {
    return seen > 1e-9 ? 2 * seen * std::log(seen / expected) : 0;
  };
  const double deviance = term(counts.next, all * chance) + term(counts.base, all / (1 + ratio));
  return deviance / (1 + drift * drift * all * chance / (1 + ratio));
}

Evidence gather_evidence(const SampledSide& base, const SampledSide& next, size_t functions,
                         bool is_by_amount) {
  std::map<Route, Counts> routes;
  add_routes(base, uses_of(base, is_by_amount), &Counts::base, functions, routes);
  add_routes(next, uses_of(next, is_by_amount), &Counts::next, functions, routes);
  const bool keeps_processes = is_by_amount || are_different_programs(routes, functions);
  Evidence evidence{.functions = functions};
  for (const auto& [route, counts] : routes) {
    // In a file, the root of a stack may really be a function.
    const bool is_bare = route.chain.empty() && route.tail.empty();
    Trace trace{route.chain, route.tail, is_bare || !route.chain.empty(), counts};
    if (!trace.is_own) trace.chain = std::exchange(trace.tail, {});
    if (route.process != no_process && (is_bare || (keeps_processes && trace.is_own)))
      trace.chain.insert(trace.chain.begin(), route.process);
    evidence.total += counts;
    evidence.traces.push_back(std::move(trace));
  }
  return evidence;
}

Evidence reversed(Evidence evidence) {
  std::swap(evidence.total.base, evidence.total.next);
  for (Trace& trace : evidence.traces) std::swap(trace.counts.base, trace.counts.next);
  return evidence;
}

}  // namespace wick::query
