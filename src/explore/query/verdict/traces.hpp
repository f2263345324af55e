// Ways to add up some of the evidence. Any thread.
#pragma once

#include <algorithm>
#include <map>

#include "query/verdict/evidence.hpp"

namespace wick::query {

inline constexpr SharedId no_function = UINT32_MAX;

using Traces = std::vector<const Trace*>;
using CountsById = std::map<SharedId, Counts>;

inline Counts counts_of(const Traces& traces) {
  Counts sum;
  for (const Trace* trace : traces) sum += trace->counts;
  return sum;
}

inline bool passes(const Trace& trace, SharedId function) {
  return std::ranges::count(trace.chain, function) + std::ranges::count(trace.tail, function) > 0;
}

inline Traces through(const Traces& traces, SharedId function) {
  Traces kept;
  std::ranges::copy_if(traces, std::back_inserter(kept),
                       [&](const Trace* trace) { return passes(*trace, function); });
  return kept;
}

// The function `step` places on from another, if there is one.
inline SharedId beside(std::span<const SharedId> ids, SharedId function, ptrdiff_t step) {
  const ptrdiff_t at = std::ranges::find(ids, function) - ids.begin();
  const ptrdiff_t size = std::ssize(ids);
  return at < size && at + step >= 0 && at + step < size ? ids[at + step] : no_function;
}

// What a function calls in a trace, whoever's code that is.
inline auto callee_in(SharedId function) {
  return [function](const Trace& trace) {
    if (trace.chain.back() == function) return trace.tail.empty() ? no_function : trace.tail[0];
    return std::min(beside(trace.chain, function, 1), beside(trace.tail, function, 1));
  };
}

CountsById counts_by(const Traces& traces, const auto& key_of) {
  CountsById counts;
  for (const Trace* trace : traces) counts[key_of(*trace)] += trace->counts;
  return counts;
}

// By the next function of the chain, where no_function is for self. For a `function` that is
// no_function, by the first.
inline CountsById counts_by_callee(const Traces& traces, SharedId function) {
  return counts_by(traces, [function](const Trace& trace) {
    if (function != no_function) return beside(trace.chain, function, 1);
    return trace.chain.empty() ? no_function : trace.chain.front();
  });
}

}  // namespace wick::query
