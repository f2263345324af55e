// Finishes the named stacks of waits, and of the probes that time them. One thread.
#pragma once

#include <vector>

#include "profile/builder.hpp"
#include "sampler/sink.hpp"
#include "waits/idle.hpp"

namespace wick::waits {

class Marks {
 public:
  // Borrows the builder that holds the frames.
  explicit Marks(ProfileBuilder& builder) : builder_(builder), idle_(builder.profile()) {}

  // Adds the leaf that says what kind of wait it was, if any. False if the type leaves it out.
  bool add(std::vector<FrameId>& stack, ProfileType type, sampler::Holder held_by,
           FrameKind runtime);

  // For a CPU sample that fell inside a probe. That time is Wick's cost, and no code of the host's.
  void fold_probe(std::vector<FrameId>& stack);

 private:
  ProfileBuilder& builder_;
  IdleCheck idle_;
};

}  // namespace wick::waits
