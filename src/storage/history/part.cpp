#include "history/part.hpp"

#include "formats/common.hpp"
#include "profile/builder.hpp"
#include "profile/stack_trie.hpp"

namespace wick::history {

Part stacks_of(const Profile& profile) {
  StackTrie trie;
  std::vector<StackTrie::Leaf> leaves;
  leaves.reserve(profile.samples.size());
  for (const Sample& sample : profile.samples) {
    StackTrie::NodeId node = StackTrie::root;
    for (const FrameId frame : profile.stack(sample)) node = trie.child(node, frame);
    leaves.push_back({node, sample.depth});
  }
  std::vector<StackId> ids;
  Part part{.stacks = std::move(trie).to_table(leaves, ids)};
  StoredProfile& stored = part.profiles.emplace_back();
  stored.samples.reserve(ids.size());
  for (const Sample& sample : profile.samples) {
    stored.samples.push_back(
        {ids[stored.samples.size()], sample.timings, sample.value, sample.context});
    std::ranges::copy(profile.timings(sample), std::back_inserter(stored.timings));
  }
  stored.spans = profile.spans;
  return part;
}

Result<Profile> extract(const Index& index, const ProfileEntry& entry, const Part& part,
                        const StoredProfile& stored) {
  // Front coding lets a small file describe more frames than memory holds.
  size_t frames = 0;
  for (const StoredSample& sample : stored.samples) {
    frames += part.stacks.stacks()[sample.stack].depth;
  }
  if (frames > formats::max_total_frames) return damaged("a profile has too many frames");

  ProfileBuilder builder;
  Importer importer(part.names, builder);
  std::span<const SampleTiming> timings = stored.timings;
  std::vector<FrameId> stack;
  for (const StoredSample& sample : stored.samples) {
    part.stacks.expand(sample.stack, stack);
    for (FrameId& frame : stack) frame = importer.frame(frame);
    builder.add(stack, sample.value, importer.context(sample.context),
                timings.first(sample.timings));
    timings = timings.subspan(sample.timings);
  }
  Profile profile = std::move(builder).finish();
  const Series& series = index.series[entry.series];
  profile.spans = stored.spans;
  profile.labels = series.labels;
  profile.value_type = series.value_type;
  profile.start = entry.start;
  profile.duration = entry.duration;
  return profile;
}

}  // namespace wick::history
