#include "query/callers.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "formats/spelling/origin.hpp"
#include "profile/builder.hpp"

namespace wick::query {
namespace {

struct FrameRole {
  bool is_function = false;  // and not the kernel's
  bool is_hosted = false;
  bool is_system = false;
};

FrameRole role_of(const FrameText& frame) {
  using namespace formats::spelling;
  if (frame.kind == FrameKind::Kernel || frame.kind == FrameKind::Marker ||
      frame.kind == FrameKind::Process || is_stand_in(frame))
    return {};
  return {true, is_hosted(frame), is_system(frame)};
}

FrameId caller_in(std::span<const FrameId> stack, const std::vector<FrameRole>& roles) {
  const bool is_hosted =
      std::ranges::any_of(stack, [&](FrameId frame) { return roles[frame].is_hosted; });
  std::optional<FrameId> innermost;
  // A root asks for nothing itself.
  for (const FrameId frame : stack.subspan(1) | std::views::reverse) {
    const FrameRole role = roles[frame];
    if (!role.is_function || role.is_hosted != is_hosted) continue;
    if (!role.is_system) return frame;
    if (!innermost) innermost = frame;
  }
  return innermost.value_or(stack.front());
}

std::vector<FrameRole> roles_in(const auto& names) {
  std::vector<FrameRole> roles;
  roles.reserve(names.frames.size());
  for (FrameId frame = 0; frame < names.frames.size(); ++frame) {
    roles.push_back(role_of(names.text(frame)));
  }
  return roles;
}

}  // namespace

std::optional<Profile> by_caller(const Profile& profile) {
  if (!has_callers(profile.value_type.type)) return std::nullopt;
  const std::vector<FrameRole> roles = roles_in(profile);
  ProfileBuilder builder;
  Importer importer(profile, builder);
  for (const Sample& sample : profile.samples) {
    const auto stack = profile.stack(sample);
    if (stack.empty()) continue;
    builder.add(std::array{importer.frame(caller_in(stack, roles))}, sample.value);
  }
  return std::move(builder).finish();
}

StackTable callers_of(const Names& names, const StackTable& stacks) {
  const std::vector<FrameRole> roles = roles_in(names);
  std::vector<StackTable::Stack> cut;
  std::vector<FrameId> callers;
  std::vector<FrameId> stack;
  for (StackId id = 0; id < stacks.size(); ++id) {
    stack.resize(stacks.stacks()[id].shared);
    stack.insert(stack.end(), stacks.own_frames(id).begin(), stacks.own_frames(id).end());
    cut.push_back({0, stack.empty() ? 0U : 1U});
    if (!stack.empty()) callers.push_back(caller_in(stack, roles));
  }
  return {std::move(cut), std::move(callers)};
}

}  // namespace wick::query
