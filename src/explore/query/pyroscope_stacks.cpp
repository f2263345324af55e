#include "query/pyroscope_stacks.hpp"

#include <algorithm>

#include "formats/pprof_types.hpp"
#include "formats/spelling/origin.hpp"
#include "query/condenser.hpp"
#include "query/merger.hpp"
#include "query/period.hpp"

namespace wick::query {
namespace {

using pyroscope::Querier;
using pyroscope::Scope;
using ByService = std::map<std::string, Profile>;
using Stacks = Result<std::optional<Selected>>;

// Even as deep stacks that rarely repeat, this many take the server under a second.
constexpr double few_samples = 20'000;
constexpr double samples_for_files = 10'000;
constexpr double samples_for_lines = 50'000;
constexpr size_t max_whole_frames = 4'000'000;

// What the server cuts off becomes a leaf named "other", with no file, under each caller.
bool looks_pruned(const Profile& profile) {
  std::set<FrameId> callers;
  for (const Sample& sample : profile.samples) {
    const auto stack = profile.stack(sample);
    if (stack.size() > 1 && formats::spelling::may_be_pruned_rest(profile.text(stack.back()))) {
      callers.insert(stack[stack.size() - 2]);
    }
  }
  return callers.size() > 1 && profile.stack_frames.size() > 1000;
}

class StackReader {
 public:
  StackReader(Querier& querier, const Selector& selector, std::span<const StackQuery> queries,
              const pyroscope::Volume& volume, const Programs& programs)
      : querier_(querier),
        selector_(selector),
        queries_(queries),
        volume_(volume),
        programs_(programs) {}

  Stacks read() {
    if (trees_will_do()) {
      const ByService some = TRY(some_stacks());
      if (!has_namesakes(some, selector_.view->options)) {
        Stacks condensed = from_trees(some);
        if (condensed || condensed.error().kind != ErrorKind::Rejected) return condensed;
      }
    }
    std::optional<Selected> selected = TRY(from_profiles(0));
    if (!is_pruned_) return selected;
    if (Stacks fuller = from_profiles(pyroscope::limits::graph_nodes); fuller && *fuller) {
      selected = std::move(*fuller);
      if (!is_pruned_) return selected;
    }
    selected->metadata.warnings.emplace_back(
        "\"other\" may be small functions that the server merged; narrow the query to see them");
    return selected;
  }

 private:
  // Only CPU time tells how large a part of it is enough to learn its files from.
  bool trees_will_do() const {
    const std::optional<View>& view = selector_.view;
    if (!view || view->options.detail != Detail::Functions || view->filter.reads_files() ||
        selector_.type_or_cpu() != ProfileType::Cpu) {
      return false;
    }
    return samples() > (view->options.locations ? samples_for_lines : few_samples);
  }

  double samples() const {
    double sum = 0;
    for (const Scope& scope : queries_.front().scopes) sum += volume_.samples(scope);
    return sum;
  }

  Labels labels_of(const Scope& scope) const {
    return programs_.labels_of(scope.service, selector_.all_labels());
  }

  Stacks from_trees(const ByService& some) {
    const StackQuery& query = queries_.front();
    Condenser condenser(*selector_.view);
    std::map<std::string, TreeFrames> frames;
    for (const auto& [service, profile] : some) frames.try_emplace(service, profile);
    const Profile none;
    TRY(querier_.call_trees(query.type_id, query.scopes, volume_,
                            [&](const Scope& scope, const pyroscope::CallTree& tree) {
                              const TreeFrames& known =
                                  frames.try_emplace(scope.service, none).first->second;
                              return condenser.add(tree, known, labels_of(scope));
                            }));
    if (condenser.empty()) return std::nullopt;
    const bool locations = selector_.view->options.locations;
    for (const auto& [service, profile] : some) condenser.estimate_lines(profile);
    Selected selected = described(std::move(condenser).finish());
    if (locations) {
      selected.metadata.warnings.emplace_back(
          "functions are exact, but their lines are approximate, since they come from a part of "
          "the range; --lines or a shorter range makes them exact");
    }
    return selected;
  }

  // A part of each scope that is in proportion to it, and none of those too small to matter.
  Result<ByService> some_stacks() {
    const StackQuery& query = queries_.front();
    const double in_all = selector_.view->options.locations ? samples_for_lines : samples_for_files;
    const double share = in_all / samples();
    std::vector<Scope> parts;
    for (const Scope& scope : query.scopes) {
      const double wanted = volume_.samples(scope) * share;
      if (wanted < in_all / 1000) continue;
      parts.push_back({scope.selector, volume_.busiest(scope, wanted), scope.service});
    }
    std::map<std::string, Merger> mergers;
    size_t frames = 0;
    TRY(querier_.profiles(query.type_id, std::move(parts), volume_, 0,
                          [&](const Scope& scope, Profile part) {
                            if (frames > 2 * max_whole_frames) return Result<>();
                            frames += part.stack_frames.size();
                            part.labels = labels_of(scope);
                            return mergers[scope.service].add(part);
                          }));
    ByService some;
    for (auto& [service, merger] : mergers)
      some.emplace(service, std::move(merger).finish(selector_.range).profile);
    return some;
  }

  Stacks from_profiles(int64_t max_nodes) {
    is_pruned_ = false;
    weights_ = {};
    Merger merger;
    std::optional<Condenser> condenser;
    const bool are_goroutines = std::ranges::all_of(queries_, [](const StackQuery& query) {
      return query.type_id.starts_with(formats::goroutine_type);
    });
    for (const StackQuery& query : queries_) {
      const auto add = [&](const Scope& scope, Profile part) -> Result<> {
        part.labels = labels_of(scope);
        is_pruned_ = is_pruned_ || looks_pruned(part);
        if (!query.unit.empty()) part.value_type.unit = query.unit;
        if (condenser && part.value_type.unit != measured_.unit) {
          return fail(ErrorKind::Invalid, "cannot add {} to {}", part.value_type.unit,
                      measured_.unit);
        }
        weights_.add(part.total(), stated_period(part.value_type));
        part.value_type =
            measured_ = {selector_.type_or_cpu(), part.value_type.unit, 0, are_goroutines};
        if (!condenser && selector_.view &&
            (selector_.views_services() ||
             merger.frames() + part.stack_frames.size() > max_whole_frames)) {
          condenser.emplace(*selector_.view);
          if (!merger.empty())
            TRY(condenser->add(std::exchange(merger, {}).finish(selector_.range).profile));
        }
        return condenser ? condenser->add(part) : merger.add(part);
      };
      TRY(querier_.profiles(query.type_id, query.scopes, volume_, max_nodes, add));
    }
    if (condenser) return described(std::move(*condenser).finish());
    if (merger.empty()) return std::nullopt;
    return described(std::move(merger).finish(selector_.range));
  }

  Selected described(Selected selected) const {
    Profile& profile = selected.profile;
    profile.labels = programs_.labels_of(selector_.service, selector_.all_labels());
    profile.value_type = measured_;
    profile.value_type.period = weights_.of_sum(
        measured_.type, std::max(profile.total(), selected.metadata.unfiltered_total));
    selected.metadata.sample_weight = profile.value_type.period;
    profile.start = selector_.range.from;
    profile.duration = selector_.range.length();
    selected.metadata.sampled.reset();
    return selected;
  }

  Querier& querier_;
  const Selector& selector_;
  std::span<const StackQuery> queries_;
  const pyroscope::Volume& volume_;
  const Programs& programs_;
  ValueType measured_;
  SampleWeights weights_;
  bool is_pruned_ = false;
};

}  // namespace

Stacks read_stacks(Querier& querier, const Selector& selector, std::span<const StackQuery> queries,
                   const pyroscope::Volume& volume, const Programs& programs) {
  return StackReader(querier, selector, queries, volume, programs).read();
}

}  // namespace wick::query
