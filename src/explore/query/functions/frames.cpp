#include "query/functions/frames.hpp"

namespace wick::query {

std::vector<Role> roles_of(const FunctionIndex& index, std::span<const FunctionId> functions) {
  std::vector<Role> roles;
  roles.reserve(functions.size());
  for (const FunctionId id : functions) roles.push_back(index.role_of(id));
  return roles;
}

StackTable keep_frames(const StackTable& stacks, std::span<const Role> roles, Frames frames) {
  const bool only_own = frames == Frames::Own;
  const auto marker = static_cast<FrameId>(roles.size() + (only_own ? 0 : 1));
  struct Prefix {
    uint32_t kept = 0;
    bool has_owner = false;  // a frame that may be charged with what is left out below it
    bool ends_kept = true;
  };
  std::vector<Prefix> by_depth(stacks.max_depth() + 1);
  std::vector<StackTable::Stack> cut;
  cut.reserve(stacks.size());
  std::vector<FrameId> kept;
  for (StackId id = 0; id < stacks.size(); ++id) {
    Prefix* prefix = &by_depth[stacks.stacks()[id].shared];
    const uint32_t shared = prefix->kept;
    for (const FrameId frame : stacks.own_frames(id)) {
      const Role role = roles[frame];
      const bool keeps = only_own ? role.is_own || role.is_process : !role.is_interpreter;
      if (keeps) kept.push_back(frame);
      prefix[1] = {prefix->kept + (keeps ? 1 : 0),
                   prefix->has_owner || (only_own ? role.is_own : role.is_hosted), keeps};
      ++prefix;
    }
    const bool is_marked = !prefix->has_owner && !prefix->ends_kept;
    if (is_marked) kept.push_back(marker);
    cut.push_back({shared, prefix->kept + (is_marked ? 1 : 0)});
  }
  return {std::move(cut), std::move(kept)};
}

StackTable callers_of(const StackTable& stacks, std::span<const Role> roles) {
  const auto outside = static_cast<FrameId>(roles.size());
  std::vector<FrameId> by_depth(stacks.max_depth() + 1, outside);
  std::vector<FrameId> callers;
  callers.reserve(stacks.size());
  for (StackId id = 0; id < stacks.size(); ++id) {
    const auto [shared, depth] = stacks.stacks()[id];
    FrameId* caller = &by_depth[shared];
    for (const FrameId frame : stacks.own_frames(id)) {
      caller[1] = roles[frame].is_own ? frame : *caller;
      ++caller;
    }
    const bool is_bare = depth == 1 && shared == 0 && roles[stacks.own_frames(id)[0]].is_process;
    callers.push_back(is_bare ? stacks.own_frames(id)[0] : *caller);
  }
  return {std::vector<StackTable::Stack>(stacks.size(), {0, 1}), std::move(callers)};
}

StackTable stacks_of(const Profile& profile) {
  std::vector<StackTable::Stack> stacks;
  stacks.reserve(profile.samples.size());
  std::vector<FrameId> frames;
  frames.reserve(profile.stack_frames.size());
  for (const Sample& sample : profile.samples) {
    stacks.push_back({0, sample.depth});
    frames.insert(frames.end(), profile.stack(sample).begin(), profile.stack(sample).end());
  }
  return {std::move(stacks), std::move(frames)};
}

}  // namespace wick::query
