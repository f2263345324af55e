// The stacks of both sides of a comparison, lined up and counted in samples. Any thread.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "query/verdict/alignment.hpp"

namespace wick::query {

struct Counts {
  double base = 0;
  double next = 0;

  Counts& operator+=(const Counts& more) {
    base += more.base;
    next += more.next;
    return *this;
  }
  Counts operator-(const Counts& less) const { return {base - less.base, next - less.next}; }
  double sum() const { return base + next; }

  // What the new side has beyond `ratio` times the base.
  double excess(double ratio) const { return next - ratio * base; }
};

// How badly `ratio` fits the counts, in squared deviations. Besides sampling, it allows for a
// `drift`: the fraction by which unchanged code strays from one run to the next.
double misfit(const Counts& counts, double ratio, double drift);

// The stacks that pass through the same functions.
struct Trace {
  // From the outermost: the application's functions, or all if it has none. None repeats.
  std::vector<SharedId> chain;
  std::vector<SharedId> tail;  // what the last of them called
  bool is_own = false;
  Counts counts;
};

// By a wrapper of one side, and then by what it passed work on to: samples.
using Wrapped = std::map<SharedId, std::map<SharedId, double>>;

struct Evidence {
  std::vector<Trace> traces;
  Counts total;  // of the traces
  size_t functions = 0;
  // By side and function: whether it has that frame of an interpreter. Traces lack those wherever
  // a program's function ran.
  std::array<std::vector<bool>, 2> has_hidden;
  std::array<Wrapped, 2> wrapped;  // by side; the traces lack those wrappers
};

struct SampledSide {
  const StackSample& sample;
  const FunctionIndex& functions;
  std::span<const SharedId> shared;  // by function
  double weight = 1;                 // of one sample
};

// By amount, every stack counts, and a process is taken for the caller of all that it runs.
// Otherwise idle threads and a JIT's compiler are left out, since they show no work of the program.
Evidence gather_evidence(const SampledSide& base, const SampledSide& next, size_t functions,
                         bool is_by_amount);

// With the sides swapped, so that what shrank has grown.
Evidence reversed(Evidence evidence);

}  // namespace wick::query
