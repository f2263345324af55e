// Tells a thread that waits for work from one whose work is held up, by the frames of its stack.
// One thread. Keeps 3 bytes for each frame of its profile.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "formats/spelling/waiting.hpp"
#include "profile/profile.hpp"

namespace wick::waits {

class IdleCheck {
 public:
  // Borrows the profile, which may go on gaining frames.
  explicit IdleCheck(const Profile& profile) : profile_(profile) {}

  // `stack` runs from below the process name to the leaf. `runtime` is the one that was found in
  // the process, or Native.
  bool is_idle(std::span<const FrameId> stack, FrameKind runtime);

 private:
  using Traits = formats::spelling::WaitTraits;

  Traits traits_of(FrameId frame);

  const Profile& profile_;
  std::vector<std::optional<Traits>> traits_;  // by frame
  std::vector<Traits> native_;                 // these two are of the last stack
  std::vector<Traits> script_;
};

}  // namespace wick::waits
