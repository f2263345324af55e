#include "query/verdict/wrappers.hpp"

#include <algorithm>
#include <map>

#include "query/verdict/traces.hpp"

namespace wick::query {
namespace {

constexpr double least_link_samples = 5;
// A call has moved if less than this is left of it where it was.
constexpr double most_left_behind = 0.25;
constexpr double most_moved_growth = 1.5;

// The samples in which one function leads to another, whatever one-sided functions lie between.
struct Link {
  std::array<double, 2> all{};     // by side
  std::array<double, 2> direct{};  // with none between
  std::array<Handovers, 2> between;
};

class WrapperSearch {
 public:
  WrapperSearch(const std::array<std::vector<CountedPath>, 2>& sides, size_t functions) {
    for (size_t side = 0; side < 2; ++side) {
      samples_[side].resize(functions);
      std::vector<const CountedPath*> last_counted(functions);
      for (const CountedPath& path : sides[side]) {
        totals_[side] += path.samples;
        for (const auto& [function, is_own] : path.steps) {
          if (std::exchange(last_counted[function], &path) != &path)
            samples_[side][function] += path.samples;
        }
      }
    }
    for (size_t side = 0; side < 2; ++side) {
      outer_[side].resize(functions);
      for (const CountedPath& path : sides[side]) {
        note_own_links(side, path);
        note_outer_calls(side, path);
      }
    }
  }

  Handovers find() const {
    Handovers found;
    for (size_t side = 0; side < 2; ++side) {
      for (const auto& [ends, link] : links_) {
        if (has_moved(link, side))
          found.insert(link.between[side].begin(), link.between[side].end());
      }
      // A framework may go on without reaching the application's code again.
      for (const auto& handover : outermost_[side]) {
        const Outer& here = outer_[side][handover.second];
        const double there = outer_[1 - side][handover.second].all;
        const double expected = there * totals_[side] / totals_[1 - side];
        if (there >= least_link_samples && here.direct < most_left_behind * expected &&
            here.all < most_moved_growth * expected)
          found.insert(handover);
      }
    }
    return found;
  }

 private:
  // Of a library's function, with none of the application's older functions above it.
  struct Outer {
    double all = 0;
    double direct = 0;  // in stacks with no one-sided function
    const CountedPath* last_counted = nullptr;
  };

  bool is_one_sided(size_t side, const Step& step) const {
    return step.is_own && samples_[1 - side][step.function] == 0;
  }

  void note_own_links(size_t side, const CountedPath& path) {
    SharedId caller = no_function;
    Handovers between;
    for (size_t at = 0; at < path.steps.size(); ++at) {
      const Step& step = path.steps[at];
      if (is_one_sided(side, step)) {
        if (at + 1 == path.steps.size()) return;
        between.emplace(step.function, path.steps[at + 1].function);
        if (caller == no_function)
          outermost_[side].emplace(step.function, path.steps[at + 1].function);
      } else if (step.is_own) {
        Link& link = links_[{std::exchange(caller, step.function), step.function}];
        link.all[side] += path.samples;
        link.direct[side] += between.empty() ? path.samples : 0;
        link.between[side].merge(between);
        between.clear();
      }
    }
  }

  void note_outer_calls(size_t side, const CountedPath& path) {
    const bool is_direct = std::ranges::none_of(
        path.steps, [&](const Step& step) { return is_one_sided(side, step); });
    for (const Step& step : path.steps) {
      if (step.is_own && !is_one_sided(side, step)) return;
      Outer& outer = outer_[side][step.function];
      if (step.is_own || std::exchange(outer.last_counted, &path) == &path) continue;
      outer.all += path.samples;
      outer.direct += is_direct ? path.samples : 0;
    }
  }

  bool has_moved(const Link& link, size_t side) const {
    // A costly new function makes every other share small, so its samples are left out.
    double widest = 0;
    for (const auto& [wrapper, callee] : link.between[side])
      widest = std::max(widest, samples_[side][wrapper]);
    const double there = link.all[1 - side];
    return there >= least_link_samples &&
           link.direct[side] <=
               most_left_behind * there / totals_[1 - side] * std::max(totals_[side] - widest, 0.0);
  }

  std::map<std::pair<SharedId, SharedId>, Link> links_;  // of the application's functions
  // The rest are by side.
  std::array<double, 2> totals_{};
  std::array<std::vector<double>, 2> samples_;  // by function
  std::array<std::vector<Outer>, 2> outer_;     // by function
  std::array<Handovers, 2> outermost_;
};

}  // namespace

Handovers find_handovers(const std::array<std::vector<CountedPath>, 2>& sides, size_t functions) {
  return WrapperSearch(sides, functions).find();
}

}  // namespace wick::query
