#include "query/verdict/neighbours.hpp"

#include <cmath>

namespace wick::query {

std::vector<Neighbours> find_neighbours(const UnalignedSide& side,
                                        std::span<const Landmark> landmarks,
                                        const std::vector<bool>& is_wanted) {
  std::vector<Neighbours> all(side.same.size());
  std::vector<const StackSample::Stack*> last_counted(all.size());
  std::vector<FunctionId> path;
  double total = 0;
  for (const StackSample::Stack& stack : side.sample.stacks()) {
    const double samples = static_cast<double>(stack.value) / side.weight;
    total += samples;
    path.clear();
    for (const Call& call : stack.calls) path.push_back(side.same[call.function]);
    const auto note = [&](auto from, const auto& to, Neighbours::Shares Neighbours::* shares) {
      std::pair<Landmark, uint32_t> nearest;
      for (; from != to; ++from) {
        if (is_wanted[*from]) (all[*from].*shares)[nearest] += samples;
        const Landmark landmark = landmarks[*from];
        nearest = landmark == no_landmark ? std::pair(nearest.first, nearest.second + 1)
                                          : std::pair(landmark, 0U);
      }
    };
    note(path.begin(), path.end(), &Neighbours::callers);
    note(path.rbegin(), path.rend(), &Neighbours::callees);
    for (const FunctionId id : path) {
      if (std::exchange(last_counted[id], &stack) != &stack) all[id].samples += samples;
    }
  }
  for (Neighbours& each : all) {
    each.share = total > 0 ? each.samples / total : 0;
    for (Neighbours::Shares* shares : {&each.callers, &each.callees}) {
      double sum = 0;
      for (const auto& [key, samples] : *shares) sum += samples;
      for (auto& [key, samples] : *shares) samples /= sum;
    }
  }
  return all;
}

// Bhattacharyya's coefficient, which stays high when one callee has grown several times over.
double likeness(const Neighbours::Shares& one, const Neighbours::Shares& other, bool counts_self) {
  double sum = 0;
  for (const auto& [key, share] : one) {
    const auto found = other.find(key);
    if (found != other.end() && (counts_self || key.first != 0))
      sum += std::sqrt(share * found->second);
  }
  return sum;
}

std::set<std::pair<ptrdiff_t, ptrdiff_t>> calls_among(const UnalignedSide& side,
                                                      std::span<const FunctionId> ids) {
  std::set<std::pair<ptrdiff_t, ptrdiff_t>> calls;
  std::vector<ptrdiff_t> positions(side.same.size(), -1);
  for (ptrdiff_t at = 0; at < std::ssize(ids); ++at) positions[ids[at]] = at;
  for (const StackSample::Stack& stack : side.sample.stacks()) {
    ptrdiff_t caller = -1;
    for (const Call& call : stack.calls) {
      const ptrdiff_t at = positions[side.same[call.function]];
      if (at >= 0) calls.emplace(std::exchange(caller, at), at);
    }
  }
  return calls;
}

}  // namespace wick::query
