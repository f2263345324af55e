#include "query/verdict/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/spelling/identity.hpp"
#include "query/verdict/wrappers.hpp"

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

// Whether it has no name and is written into the very call that runs it, as a comparator is.
bool is_part_of(const FunctionIndex& functions, const Call& inner, const Call& outer) {
  constexpr uint32_t most_lines_of_a_call = 3;
  const Function& nested = functions[inner.function];
  const Function& around = functions[outer.function];
  return around.start_line > 0 && around.start_line <= nested.start_line &&
         nested.start_line <= outer.line && outer.line < nested.start_line + most_lines_of_a_call &&
         nested.file == around.file && formats::spelling::is_anonymous(nested.text());
}

// The stacks that show work, and the process of each.
std::vector<CountedPath> paths_of(const SampledSide& side, bool is_by_amount,
                                  std::vector<SharedId>& processes) {
  const std::vector<Use> uses = uses_of(side, is_by_amount);
  const auto use_of = [&](const Call& call) { return uses[call.function]; };
  std::vector<CountedPath> paths;
  for (const StackSample::Stack& stack : side.sample.stacks()) {
    if (std::ranges::count(stack.calls, Use::NoWork, use_of) > 0) continue;
    CountedPath& path = paths.emplace_back();
    path.samples = static_cast<double>(stack.value) / side.weight;
    path.steps.reserve(stack.calls.size());
    SharedId& process = processes.emplace_back(no_process);
    const Call* caller = nullptr;
    for (const Call& call : stack.calls) {
      Use use = use_of(call);
      if (use == Use::Own) {
        if (caller != nullptr && is_part_of(side.functions, call, *caller)) use = Use::Other;
        caller = &call;
      }
      if (use == Use::Process) process = side.shared[call.function];
      if (use == Use::Own || use == Use::Other)
        path.steps.push_back({side.shared[call.function], use == Use::Own});
    }
  }
  return paths;
}

std::vector<bool> interpreter_frames(const SampledSide& side, size_t functions) {
  std::vector<bool> has(functions);
  for (FunctionId id = 0; id < side.shared.size(); ++id) {
    if (side.functions[id].origin == Origin::Interpreter) has[side.shared[id]] = true;
  }
  return has;
}

void drop_wrappers(CountedPath& path, const Handovers& handovers, Wrapped& wrapped) {
  std::vector<Step>& steps = path.steps;
  size_t kept = 0;
  for (size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].is_own && at + 1 < steps.size() &&
        handovers.contains({steps[at].function, steps[at + 1].function})) {
      wrapped[steps[at].function][steps[at + 1].function] += path.samples;
    } else {
      steps[kept++] = steps[at];
    }
  }
  steps.resize(kept);
}

Route route_of(const CountedPath& path, SharedId process, std::vector<uint8_t>& is_in_route) {
  const auto past_own =
      std::ranges::find(path.steps.rbegin(), path.steps.rend(), true, &Step::is_own).base();
  Route route{process};
  for (auto step = path.steps.begin(); step != path.steps.end(); ++step) {
    if ((step->is_own || step >= past_own) && std::exchange(is_in_route[step->function], 1) == 0)
      (step->is_own ? route.chain : route.tail).push_back(step->function);
  }
  for (const Step& step : path.steps) is_in_route[step.function] = 0;
  return route;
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
  std::array<std::vector<SharedId>, 2> processes;
  std::array paths = {paths_of(base, is_by_amount, processes[0]),
                      paths_of(next, is_by_amount, processes[1])};
  const Handovers handovers = find_handovers(paths, functions);
  Evidence evidence{.functions = functions};
  std::map<Route, Counts> routes;
  std::vector<uint8_t> is_in_route(functions);
  for (size_t side = 0; side < 2; ++side) {
    evidence.has_hidden[side] = interpreter_frames(side == 0 ? base : next, functions);
    for (size_t at = 0; at < paths[side].size(); ++at) {
      CountedPath& path = paths[side][at];
      drop_wrappers(path, handovers, evidence.wrapped[side]);
      Counts& counts = routes[route_of(path, processes[side][at], is_in_route)];
      (side == 0 ? counts.base : counts.next) += path.samples;
    }
  }
  const bool keeps_processes = is_by_amount || are_different_programs(routes, functions);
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
  std::swap(evidence.has_hidden[0], evidence.has_hidden[1]);
  std::swap(evidence.wrapped[0], evidence.wrapped[1]);
  for (Trace& trace : evidence.traces) std::swap(trace.counts.base, trace.counts.next);
  return evidence;
}

}  // namespace wick::query
