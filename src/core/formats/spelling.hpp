// The one adapter that reads meaning from how a frame is spelled. It is for profiles that come with
// names and files alone: files, Pyroscope's replies and history of format 1. The folder spelling/
// holds what is known of particular functions by name. Any thread; linear in its input.
#pragma once

#include "profile/profile.hpp"

namespace wick::formats {

// Fills each frame's is_unnamed, its kind unless that is already other than Native, and each
// sample's status. Ids and the order of samples stay as they are. A process that has the name of a
// function gets a frame of its own, at the end.
void infer_from_spelling(Profile& profile);

// The same for a frame without its stack, which leaves more in doubt.
FrameText infer_from_spelling(FrameText frame, bool is_root = false);

}  // namespace wick::formats
