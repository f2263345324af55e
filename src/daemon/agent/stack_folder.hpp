// Turns one window's counted stacks into profiles, given the frames of each word. The reporter's
// thread. Its size follows the window's.
#pragma once

#include "agent/raw_window.hpp"
#include "agent/word_frames.hpp"
#include "waits/marks.hpp"

namespace wick::agent {

class StackFolder {
 public:
  // Borrows both. `period_ns` is what a CPU sample weighs.
  StackFolder(RawWindow& raw, const WordFrames& names, int64_t period_ns)
      : raw_(raw), names_(names), period_ns_(period_ns), marks_(raw.frames) {}

  // With no labels, and perhaps no samples.
  Profile fold(const StackCounts& counts, ProfileType type);

 private:
  // Into frames_. Nothing if the type leaves the stack out.
  std::optional<WalkStatus> assemble(const RawStack& stack);
  FrameId process_frame(const std::string& name);
  std::span<const SampleTiming> timings_of(const Tally& tally, int64_t scale);

  RawWindow& raw_;
  const WordFrames& names_;
  int64_t period_ns_;
  waits::Marks marks_;
  std::optional<std::pair<std::string_view, FrameId>> last_process_;
  std::vector<FrameId> frames_;
  std::vector<SampleTiming> timings_;
};

}  // namespace wick::agent
