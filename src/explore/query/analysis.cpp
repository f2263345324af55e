#include "query/analysis.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

namespace wick::query {
namespace {

constexpr uint32_t no_index = UINT32_MAX;

// Numbers a profile's sites in the order of their names, so that results do not depend on the
// order in which a source met them.
class SiteIndex {
 public:
  SiteIndex(const Profile& profile, Detail detail)
      : profile_(profile),
        detail_(detail),
        site_of_(profile.frames.size()),
        line_of_(profile.frames.size()) {
    std::vector<FrameId> order(profile.frames.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](FrameId frame) {
      return std::tie(profile.name(frame), profile.file(frame), profile.frames[frame].line);
    });
    FrameId first = 0;
    for (const FrameId id : order) {
      const Frame& frame = profile.frames[id];
      const Frame& before = profile.frames[first];
      const bool is_new_name = sites_.empty() || frame.name != before.name;
      const bool is_new_line =
          is_new_name || frame.file != before.file || frame.line != before.line;
      if (is_new_line) first = id;
      if (detail == Detail::Lines ? is_new_line : is_new_name) sites_.push_back({id, frame.kind});
      sites_.back().kind = prevailing_kind(sites_.back().kind, frame.kind);
      site_of_[id] = static_cast<uint32_t>(sites_.size() - 1);
      line_of_[id] = first;
    }
  }

  size_t size() const { return sites_.size(); }
  uint32_t of(FrameId frame) const { return site_of_[frame]; }
  // One frame stands for all that have its name, file and line.
  FrameId line_of(FrameId frame) const { return line_of_[frame]; }
  bool is_nameless(uint32_t index) const { return profile_.frames[sites_[index].frame].name == 0; }

  Site site(uint32_t index) const {
    Site site = Site::of(profile_.text(sites_[index].frame), detail_);
    site.kind = sites_[index].kind;
    return site;
  }

 private:
  struct Found {
    FrameId frame;
    FrameKind kind;
  };

  const Profile& profile_;
  Detail detail_;
  std::vector<uint32_t> site_of_;  // these two by frame
  std::vector<FrameId> line_of_;
  std::vector<Found> sites_;
};

// Grows the tree from the root, always by its widest missing node. A node owns a run of the
// samples, which is sorted by the next frame to find its children.
class TreeGrower {
 public:
  TreeGrower(const Profile& profile, Detail detail)
      : profile_(profile), sites_(profile, detail), votes_(profile.frames.size()) {
    members_.reserve(profile.samples.size());
    for (const Sample& sample : profile.samples) members_.push_back({&sample});
    waiting_.push({profile.total(), 0, members_.size(), 0, no_index, no_index});
  }

  FlameTree grow(size_t max_nodes) && {
    do {
      const Candidate widest = waiting_.top();
      waiting_.pop();
      adopt(widest);
    } while (!waiting_.empty() && grown_.size() < max_nodes);
    return flatten();
  }

 private:
  struct Member {
    const Sample* sample = nullptr;
    uint32_t next_site = 0;
  };
  struct Candidate {
    int64_t total = 0;
    size_t begin = 0;  // into members_
    size_t end = 0;
    uint32_t depth = 0;
    uint32_t site = 0;
    uint32_t parent = 0;

    bool operator<(const Candidate& other) const {
      return std::tie(total, other.begin) < std::tie(other.total, begin);
    }
  };
  struct Grown {
    FlameNode node;
    FrameId place = no_index;
    std::vector<uint32_t> children;
  };

  // Of the frames at `depth` that have a file or a line, the one with the largest value.
  FrameId busiest_place(std::span<const Member> run, uint32_t depth) {
    if (depth == 0) return no_index;
    const auto frame_of = [&](const Member& member) {
      return sites_.line_of(profile_.stack(*member.sample)[depth - 1]);
    };
    const auto rank = [&](FrameId frame) {
      return std::tie(votes_[frame], profile_.frames[frame].line, profile_.file(frame));
    };
    FrameId best = no_index;
    for (const Member& member : run) {
      const FrameId frame = frame_of(member);
      if (profile_.frames[frame].file == 0 && profile_.frames[frame].line == 0) continue;
      votes_[frame] += member.sample->value;
      if (best == no_index || (frame != best && rank(frame) > rank(best))) best = frame;
    }
    if (best == no_index) return best;
    for (const Member& member : run) votes_[frame_of(member)] = 0;
    return best;
  }

  void adopt(const Candidate& found) {
    const auto index = static_cast<uint32_t>(grown_.size());
    if (found.parent != no_index) grown_[found.parent].children.push_back(index);
    FlameNode node{found.depth, found.site, 0, found.total};
    const auto run = std::span(members_).subspan(found.begin, found.end - found.begin);
    for (Member& member : run) {
      const auto stack = profile_.stack(*member.sample);
      member.next_site = found.depth < stack.size() ? sites_.of(stack[found.depth]) : no_index;
    }
    if (!std::ranges::is_sorted(run, {}, &Member::next_site)) {
      std::ranges::sort(run, {}, &Member::next_site);
    }
    for (size_t at = found.begin; at < found.end;) {
      Candidate child{0, at, at, found.depth + 1, members_[at].next_site, index};
      for (; at < found.end && members_[at].next_site == child.site; ++at) {
        child.total += members_[at].sample->value;
      }
      child.end = at;
      if (child.site == no_index) {
        node.self = child.total;
      } else if (sites_.is_nameless(child.site)) {
        left_some_out_ = true;
      } else {
        waiting_.push(child);
      }
    }
    grown_.push_back({node, busiest_place(run, found.depth)});
  }

  FlameTree flatten() const {
    FlameTree tree{.sites = {{.name = "total", .kind = FrameKind::Marker}},
                   .pruned = left_some_out_ || !waiting_.empty()};
    std::vector<uint32_t> renumbered(sites_.size(), no_index);
    std::vector<uint32_t> places(profile_.frames.size());
    for (std::vector<uint32_t> unvisited = {0}; !unvisited.empty();) {
      const auto& [node, frame, children] = grown_[unvisited.back()];
      unvisited.pop_back();
      unvisited.insert(unvisited.end(), children.rbegin(), children.rend());
      if (node.depth > 0 && renumbered[node.site] == no_index) {
        renumbered[node.site] = static_cast<uint32_t>(tree.sites.size());
        tree.sites.push_back(sites_.site(node.site));
      }
      tree.nodes.push_back(node);
      tree.nodes.back().site = node.depth > 0 ? renumbered[node.site] : 0;
      if (frame == no_index) continue;
      if (places[frame] == 0) {
        places[frame] = static_cast<uint32_t>(tree.places.size());
        tree.places.push_back({{}, profile_.file(frame), profile_.frames[frame].line});
      }
      tree.nodes.back().place = places[frame];
    }
    return tree;
  }

  const Profile& profile_;
  SiteIndex sites_;
  std::vector<int64_t> votes_;  // by frame; all zero between uses
  std::vector<Member> members_;
  std::priority_queue<Candidate> waiting_;
  std::vector<Grown> grown_;
  bool left_some_out_ = false;
};

}  // namespace

Site Site::of(const FrameText& frame, Detail detail) {
  const bool by_line = detail == Detail::Lines;
  return {std::string(frame.name), std::string(by_line ? frame.file : ""), by_line ? frame.line : 0,
          frame.kind, frame.is_unnamed};
}

FrameKind prevailing_kind(FrameKind one, FrameKind other) {
  if (one == FrameKind::Process) return other;
  return other == FrameKind::Process ? one : std::max(one, other);
}

std::vector<TopRow> top_table(const Profile& profile, Detail detail, size_t limit) {
  struct Tally {
    int64_t self = 0;
    int64_t total = 0;
    const Sample* last_counted = nullptr;
  };
  const SiteIndex sites(profile, detail);
  std::vector<Tally> tallies(sites.size());
  for (const Sample& sample : profile.samples) {
    const auto stack = profile.stack(sample);
    if (!stack.empty()) tallies[sites.of(stack.back())].self += sample.value;
    for (const FrameId frame : stack) {
      Tally& tally = tallies[sites.of(frame)];
      if (std::exchange(tally.last_counted, &sample) != &sample) tally.total += sample.value;
    }
  }
  std::vector<uint32_t> order;
  for (uint32_t site = 0; site < tallies.size(); ++site) {
    if (tallies[site].total > 0) order.push_back(site);
  }
  std::ranges::sort(order, {}, [&](uint32_t site) { return std::pair(-tallies[site].self, site); });
  order.resize(std::min(order.size(), limit));
  std::vector<TopRow> rows;
  rows.reserve(order.size());
  for (const uint32_t site : order) {
    rows.push_back({sites.site(site), tallies[site].self, tallies[site].total});
  }
  return rows;
}

FlameTree flame_tree(const Profile& profile, Detail detail, size_t max_nodes) {
  return TreeGrower(profile, detail).grow(max_nodes);
}

}  // namespace wick::query
