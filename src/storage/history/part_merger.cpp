#include "history/part_merger.hpp"

#include <algorithm>
#include <map>

#include "history/columns.hpp"

namespace wick::history {
namespace {

// Together these keep a merge to some 15 MiB of the agent's memory.
constexpr size_t max_part_nodes = 500'000;
constexpr size_t max_part_frames = 50'000;
constexpr size_t max_part_rows = 150'000;

// INT64_MAX if it does not fit.
int64_t magnitude_of(const Part& part, int64_t before) {
  Magnitude magnitude;
  magnitude.add(before);
  for (const StoredProfile& profile : part.profiles) {
    for (const StoredSample& sample : profile.samples) magnitude.add(sample.value);
  }
  return magnitude.fits() ? magnitude.sum() : INT64_MAX;
}

}  // namespace

bool PartMerger::has_room_for(const Part& part) const {
  return profiles_.empty() || (trie_.size() + part.stacks.frames().size() <= max_part_nodes &&
                               names_.profile().frames.size() < max_part_frames &&
                               rows_ < max_part_rows && magnitude_of(part, magnitude_) < INT64_MAX);
}

void PartMerger::add(const Part& part, std::span<const Member> members) {
  magnitude_ = magnitude_of(part, magnitude_);
  Importer importer(part.names, names_);
  const auto first_leaf = static_cast<StackId>(leaves_.size());
  std::vector<StackTrie::NodeId> path = {StackTrie::root};
  for (StackId id = 0; id < part.stacks.size(); ++id) {
    const auto [shared, depth] = part.stacks.stacks()[id];
    path.resize(depth + 1);
    StackTrie::NodeId* node = &path[shared];
    for (const FrameId frame : part.stacks.own_frames(id)) {
      node[1] = trie_.child(*node, importer.frame(frame));
      ++node;
    }
    leaves_.push_back({*node, depth});
  }
  for (const Member& member : members) {
    StoredProfile profile = part.profiles[member.entry->position];
    for (StoredSample& sample : profile.samples) {
      sample.stack += first_leaf;
      sample.context = importer.context(sample.context);
    }
    rows_ += profile.samples.size() + profile.timings.size() + profile.spans.size();
    profiles_.push_back({member, std::move(profile)});
  }
}

std::pair<Profile, Part> PartMerger::finish(uint32_t number) && {
  std::vector<StackId> ids;
  Part part{.stacks = std::move(trie_).to_table(leaves_, ids)};
  std::ranges::sort(profiles_, {}, [](const Held& held) { return held.member.number; });
  for (auto& [member, profile] : profiles_) {
    for (StoredSample& sample : profile.samples) sample.stack = ids[sample.stack];
    member.entry->part = number;
    part.profiles.push_back(std::move(profile));
  }
  if (magnitude_ < INT64_MAX) summarise(part);
  return {std::move(names_).finish(), std::move(part)};
}

void PartMerger::summarise(Part& part) const {
  std::map<uint32_t, std::vector<const StoredProfile*>> by_series;
  for (size_t at = 0; at < profiles_.size(); ++at) {
    by_series[profiles_[at].member.entry->series].push_back(&part.profiles[at]);
  }
  std::vector<int64_t> sums(part.stacks.size());
  for (const auto& [series, profiles] : by_series) {
    if (profiles.size() < 2) continue;
    for (const StoredProfile* profile : profiles) {
      for (const StoredSample& sample : profile->samples) sums[sample.stack] += sample.value;
    }
    Summary& summary = part.summaries.emplace_back(series);
    for (StackId id = 0; id < sums.size(); ++id) {
      if (sums[id] != 0) summary.values.push_back({id, std::exchange(sums[id], 0)});
    }
  }
}

}  // namespace wick::history
