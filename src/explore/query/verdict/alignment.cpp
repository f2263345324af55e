#include "query/verdict/alignment.hpp"

#include <algorithm>

#include "formats/spelling/identity.hpp"
#include "query/functions/names.hpp"
#include "query/verdict/neighbours.hpp"

namespace wick::query {
namespace {

constexpr FunctionId unpaired = UINT32_MAX;
// Pairs are tried among this many of the busiest functions of each side.
constexpr size_t max_contenders = 200;
// A function with fewer may be missing from a side by chance.
constexpr double least_telling_samples = 8;
constexpr double least_telling_share = 0.01;

using Ids = std::vector<FunctionId>;

// The functions whose names have one stem.
struct Family {
  std::array<Ids, 2> members;  // by side, in the order of their places
  bool is_unnamed = false;

  bool is_shared() const { return !members[0].empty() && !members[1].empty(); }
  size_t size() const { return members[0].size() + members[1].size(); }
};

class Aligner {
 public:
  Aligner(const UnalignedSide& base, const UnalignedSide& next) : sides_{&base, &next} {
    group_by_stem();
    for (size_t side = 0; side < 2; ++side) {
      std::vector<Landmark> landmarks(sides_[side]->same.size(), no_landmark);
      std::vector<bool> is_wanted(landmarks.size());
      for (Landmark at = 0; at < families_.size(); ++at) {
        const Family& family = families_[at];
        for (const FunctionId id : family.members[side]) {
          const bool is_process = function(side, id).kind == FrameKind::Process;
          if (family.is_shared() && !is_process) landmarks[id] = at + 1;
          is_wanted[id] = family.is_shared() ? family.size() > 2 && !family.is_unnamed
                                             : may_be_renamed(side, id);
        }
      }
      neighbours_[side] = find_neighbours(*sides_[side], landmarks, is_wanted);
      partners_[side].assign(landmarks.size(), unpaired);
      merged_[side] = sides_[side]->same;
    }
  }

  Alignment align() && {
    std::array<Ids, 2> strays;
    for (const Family& family : families_) {
      if (family.is_shared()) {
        family.is_unnamed ? pair_unnamed(family) : pair_namesakes(family);
        continue;
      }
      for (size_t side = 0; side < 2; ++side) {
        std::ranges::copy_if(family.members[side], std::back_inserter(strays[side]),
                             [&](FunctionId id) { return may_be_renamed(side, id); });
      }
    }
    pair_best(std::move(strays), [this](FunctionId a, FunctionId b) { return rename_score(a, b); });
    return std::move(*this).finish();
  }

 private:
  const Function& function(size_t side, FunctionId id) const { return sides_[side]->functions[id]; }
  bool may_be_renamed(size_t side, FunctionId id) const {
    const Function& found = function(side, id);
    return found.kind == FrameKind::Process || (found.origin == Origin::Own && !found.is_unnamed);
  }

  // Two programs with no names are one family whatever their files are called.
  std::string family_name(const Function& found, bool is_address, bool is_only_program) const {
    if (is_address && is_only_program && found.origin == Origin::Own) return "0";
    const char sort = found.kind == FrameKind::Process ? '1' : '2';
    return formats::spelling::stem_of(found.text()) + (is_address ? '0' : sort);
  }

  void group_by_stem() {
    const auto is_address = [](const Function& found) {
      return found.is_unnamed && found.origin >= Origin::Interpreter;
    };
    std::array<std::set<std::string>, 2> programs;
    for (size_t side = 0; side < 2; ++side) {
      for (const Function& found : sides_[side]->functions.all()) {
        homes_[side].insert(found.home);
        if (is_address(found) && found.origin == Origin::Own)
          programs[side].insert(formats::spelling::stem_of(found.text()));
      }
    }
    const bool is_only_program = programs[0].size() == 1 && programs[1].size() == 1;
    tsl::robin_map<std::string, size_t> by_name;
    for (size_t side = 0; side < 2; ++side) {
      const Ids& same = sides_[side]->same;
      for (FunctionId id = 0; id < same.size(); ++id) {
        if (same[id] != id) continue;
        const Function& found = function(side, id);
        const std::string name = family_name(found, is_address(found), is_only_program);
        const size_t at = by_name.try_emplace(name, families_.size()).first->second;
        if (at == families_.size()) families_.push_back({.is_unnamed = is_address(found)});
        families_[at].members[side].push_back(id);
      }
      for (Family& family : families_) {
        std::ranges::sort(family.members[side], {}, [&](FunctionId id) {
          const Function& found = function(side, id);
          return std::make_tuple(std::cref(found.home), found.start_line, found.name.size(),
                                 std::cref(found.name));
        });
      }
    }
  }

  void pair(FunctionId base, FunctionId next) {
    partners_[0][base] = next;
    partners_[1][next] = base;
  }

  // A score of 0 keeps two apart.
  void pair_best(std::array<Ids, 2> ids, const auto& score) {
    for (size_t side = 0; side < 2; ++side) {
      std::ranges::stable_sort(ids[side], std::greater(),
                               [&](FunctionId id) { return neighbours_[side][id].samples; });
      ids[side].resize(std::min(ids[side].size(), max_contenders));
    }
    std::vector<std::tuple<double, FunctionId, FunctionId>> offers;
    for (const FunctionId base : ids[0]) {
      for (const FunctionId next : ids[1]) {
        if (const double points = score(base, next); points > 0)
          offers.emplace_back(-points, base, next);
      }
    }
    std::ranges::sort(offers);
    for (const auto& [points, base, next] : offers) {
      if (partners_[0][base] == unpaired && partners_[1][next] == unpaired) pair(base, next);
    }
  }

  double size_likeness(FunctionId base, FunctionId next) const {
    const auto [less, more] = std::minmax(neighbours_[0][base].share, neighbours_[1][next].share);
    return more > 0 ? less / more : 1;
  }

  void pair_namesakes(const Family& family) {
    const bool is_in_step = family.members[0].size() == family.members[1].size();
    const auto rank = [&](size_t side, FunctionId id) {
      return std::ranges::find(family.members[side], id) - family.members[side].begin();
    };
    pair_best(family.members, [&](FunctionId base, FunctionId next) -> double {
      const Function& old = function(0, base);
      const Function& now = function(1, next);
      const bool is_at_home = old.home == now.home;
      const bool has_moved = old.home.empty() || now.home.empty() || family.size() == 2 ||
                             (!homes_[1].contains(old.home) && !homes_[0].contains(now.home));
      if (!is_at_home && !has_moved) return 0;
      const Neighbours& before = neighbours_[0][base];
      const Neighbours& after = neighbours_[1][next];
      const bool is_renumbered = old.name != now.name && old.kind != FrameKind::Process;
      if (is_renumbered && std::min(before.samples, after.samples) < least_telling_samples)
        return 0;
      // A library's numbers seldom change, while the application's do with any edit.
      if (!is_renumbered && is_at_home && now.origin != Origin::Own &&
          old.start_line == now.start_line)
        return 200;
      const auto differs =
          std::mismatch(old.home.rbegin(), old.home.rend(), now.home.rbegin(), now.home.rend());
      const auto folders = static_cast<double>(std::count(old.home.rbegin(), differs.first, '/'));
      const bool is_in_place = old.name == now.name && old.start_line == now.start_line;
      const bool is_in_order = is_in_step && rank(0, base) == rank(1, next);
      return 1 + (is_at_home ? 100 : 2 * folders) + likeness(before.callers, after.callers) +
             1.5 * likeness(before.callees, after.callees) + (is_in_order ? 0.5 : 0) +
             (is_in_place ? 0.35 : 0) + 0.1 * size_likeness(base, next);
    });
    if (family.size() > max_contenders) pair_equals(family);
  }

  // Of those that are still unpaired.
  void pair_equals(const Family& family) {
    std::map<std::tuple<std::string_view, std::string_view, uint32_t>, FunctionId> left;
    for (size_t side = 0; side < 2; ++side) {
      for (const FunctionId id : family.members[side]) {
        if (partners_[side][id] != unpaired) continue;
        const Function& found = function(side, id);
        const std::tuple key(std::string_view(found.name), std::string_view(found.home),
                             found.start_line);
        if (side == 0) left.emplace(key, id);
        if (auto twin = side == 1 ? left.extract(key) : decltype(left)::node_type())
          pair(twin.mapped(), id);
      }
    }
  }

  double rename_score(FunctionId base, FunctionId next) const {
    using formats::spelling::bare_name;
    const Function& old = function(0, base);
    const Function& now = function(1, next);
    const Neighbours& before = neighbours_[0][base];
    const Neighbours& after = neighbours_[1][next];
    const double callees = likeness(before.callees, after.callees);
    const double sizes = size_likeness(base, next);
    const bool shares_callees = likeness(before.callees, after.callees, false) > 0.5;
    if (old.kind == FrameKind::Process || now.kind == FrameKind::Process) {
      const bool are_alone = std::min(before.share, after.share) > 0.9;
      return old.kind == now.kind && (are_alone || shares_callees) ? 1 + callees + sizes : 0;
    }
    const double callers = likeness(before.callers, after.callers);
    if (bare_name(old.text()) == bare_name(now.text()) && callers > 0.5 && callees > 0.5)
      return 2 + callers + callees + sizes;
    // With no callee in common, it may as well be other code in the same place.
    const bool is_telling =
        shares_callees && std::min(before.samples, after.samples) >= least_telling_samples;
    const double needed = sizes > 0.5 ? 0.55 : 0.7;
    return is_telling && callers * callees > needed ? callers * callees + sizes / 4 : 0;
  }

  Ids telling(const Family& family, size_t side) const {
    Ids ids;
    std::ranges::copy_if(family.members[side], std::back_inserter(ids), [&](FunctionId id) {
      return neighbours_[side][id].share >= least_telling_share &&
             neighbours_[side][id].samples >= least_telling_samples;
    });
    return ids;
  }

  bool has_moved(const Family& family) const {
    const std::string& old = function(0, family.members[0][0]).build_id;
    const std::string& now = function(1, family.members[1][0]).build_id;
    if (!old.empty() && !now.empty() && old != now) return true;
    const auto has_stray = [&](size_t side) {
      std::set<std::string_view> others;
      for (const FunctionId id : family.members[1 - side])
        others.insert(function(1 - side, id).name);
      const auto is_stray = [&](FunctionId id) {
        return !others.contains(function(side, id).name);
      };
      return others.size() == family.members[1 - side].size() &&
             std::ranges::any_of(telling(family, side), is_stray);
    };
    const auto file_of = [&](size_t side) {
      const std::string& name = function(side, family.members[side][0]).name;
      return name.substr(0, name.rfind('+'));
    };
    return (old.empty() || now.empty() || file_of(0) != file_of(1)) && has_stray(0) && has_stray(1);
  }

  // A linker keeps the order of functions. If their calls bear that out they are paired by it, and
  // whatever is not becomes one function.
  void pair_unnamed(const Family& family) {
    if (!has_moved(family)) {
      pair_equals(family);
      return;
    }
    const Ids base = telling(family, 0);
    const Ids next = telling(family, 1);
    if (base.size() == next.size() &&
        calls_among(*sides_[0], base) == calls_among(*sides_[1], next)) {
      for (size_t at = 0; at < base.size(); ++at) pair(base[at], next[at]);
    }
    std::array<FunctionId, 2> rests = {unpaired, unpaired};
    for (size_t side = 0; side < 2; ++side) {
      for (const FunctionId id : family.members[side]) {
        if (partners_[side][id] != unpaired) continue;
        if (rests[side] == unpaired) blurs_[side].insert(rests[side] = id);
        merged_[side][id] = rests[side];
      }
    }
    if (rests[0] != unpaired && rests[1] != unpaired) pair(rests[0], rests[1]);
    if (!base.empty() || !next.empty())
      moved_.push_back(formats::spelling::stem_of(function(1, family.members[1][0]).text()));
  }

  Alignment finish() && {
    Alignment alignment{.moved = std::move(moved_)};
    std::vector<SharedFunction>& functions = alignment.functions;
    for (const size_t side : {1, 0}) {
      const Ids& merged = merged_[side];
      std::vector<SharedId>& shared = alignment.shared[side];
      shared.resize(merged.size());
      for (FunctionId id = 0; id < merged.size(); ++id) {
        if (merged[id] != id) continue;
        Function found = function(side, id);
        if (blurs_[side].contains(id))
          found.name = formats::spelling::stem_of(found.text()) + "+0x…";
        if (side == 1 || partners_[0][id] == unpaired) {
          shared[id] = static_cast<SharedId>(functions.size());
          functions.push_back({std::move(found)});
          continue;
        }
        shared[id] = alignment.shared[1][partners_[0][id]];
        SharedFunction& partner = functions[shared[id]];
        if (found.name != partner.function.name) partner.was = found.name;
      }
      for (FunctionId id = 0; id < merged.size(); ++id) shared[id] = shared[merged[merged[id]]];
    }
    std::vector<const Function*> all;
    all.reserve(functions.size());
    for (const SharedFunction& each : functions) all.push_back(&each.function);
    std::vector<std::string> names = distinct_names(all);
    for (size_t at = 0; at < names.size(); ++at) functions[at].name = std::move(names[at]);
    return alignment;
  }

  std::array<const UnalignedSide*, 2> sides_;
  std::vector<Family> families_;
  std::vector<std::string> moved_;
  // The rest are by side.
  std::array<std::set<std::string_view>, 2> homes_;
  std::array<std::vector<Neighbours>, 2> neighbours_;
  std::array<Ids, 2> partners_;
  std::array<Ids, 2> merged_;
  std::array<std::set<FunctionId>, 2> blurs_;
};

}  // namespace

Alignment align(const UnalignedSide& base, const UnalignedSide& next) {
  return Aligner(base, next).align();
}

}  // namespace wick::query
