// All that is known of sampled files and runtimes, and the helpers that read them. Each part states
// its own limit. The collector's thread.
#pragma once

#include "sampler/context_store.hpp"
#include "sampler/held_stack.hpp"
#include "sampler/runtime_namer.hpp"

namespace wick::sampler {

struct Stores {
  // `events` is an epoll, which becomes readable when a job is done.
  Stores(const Maps& maps, const Options& options, const std::shared_ptr<sandbox::Sandbox>& sandbox,
         int events);

  // Before the first sample.
  [[nodiscard]] Result<> prepare();

  // Drops what no sample has needed for that long.
  void forget_idle(Duration lifetime = std::chrono::minutes(2));

  sandbox::Reader reader;  // for what cannot be put off, and is quickly read
  sandbox::Queue jobs;
  TableStore tables;
  FileStore files;
  application::Applications applications;
  RuntimeStore runtimes;
  RuntimeNamer namer;
  ContextStore contexts;
  HeldStacks held;
};

}  // namespace wick::sampler
