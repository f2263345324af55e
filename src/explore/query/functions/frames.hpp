// Leaves frames out of stacks, by whose code they are. Any thread. Linear in its input.
#pragma once

#include <array>

#include "profile/markers.hpp"
#include "query/functions/index.hpp"

namespace wick::query {

enum class Frames {
  All,
  Language,  // all but an interpreter's or VM's own native code
  Own,       // the process and the application's functions
};

// Each ends the stacks that would otherwise be charged to a function that only started a thread.
// They take the frame ids that follow the last one in use, in this order.
inline constexpr FrameText outside_marker = marker("[outside own code]");
inline constexpr FrameText interpreter_marker = marker("[interpreter]");
inline constexpr std::array added_markers = {outside_marker, interpreter_marker};

// By frame, as `functions` is.
std::vector<Role> roles_of(const FunctionIndex& index, std::span<const FunctionId> functions);

// The same stacks in the same order. `frames` is not All.
StackTable keep_frames(const StackTable& stacks, std::span<const Role> roles, Frames frames);

// Each stack as only the frame that would end it with Frames::Own.
StackTable callers_of(const StackTable& stacks, std::span<const Role> roles);

// A profile's stacks, in the order of its samples.
StackTable stacks_of(const Profile& profile);

}  // namespace wick::query
