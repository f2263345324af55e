#include "waits/sleepers.hpp"

namespace wick::waits {

Result<bool> Sleepers::look(sampler::Sink& sink, bool claims_waits, const Wanted& wanted,
                            const Visit& visit) {
  ++looks_;
  bool has_walked = false;
  std::optional<sampler::RestingWalk> walker;
  const auto meet = [&](const wick_thread_record& thread, const wick_thread_start* start) {
    auto known = sleepers_.find(thread.ids.tid);
    // An id that has changed hands can also have the same count of switches.
    if (known != sleepers_.end() && known->second.stack->process() != thread.process) {
      known->second.last_look = 0;
      return visit({thread});
    }
    if (known != sleepers_.end() && thread.is_walked != 0) {
      known->second.last_look = looks_;
      return visit({thread, known->second.stack});
    }
    if (start == nullptr || !wanted(thread) || !census_->mark_walked(thread))
      return visit({thread});

    if (!walker || walker->process() != thread.process) {
      walker.emplace(thread, sampler_.files(), sampler_.runtimes(), sampler_.reader());
    }
    const auto stack = sampler_.hold_resting(*walker, thread, *start, sink);
    const bool is_repeated = known != sleepers_.end() && known->second.stack == stack;
    sleepers_[thread.ids.tid] = {stack, looks_};
    has_walked = true;
    visit({thread, is_repeated ? stack : nullptr});
  };
  TRY(census_->take(sink, {.wants_stacks = 1, .claims_waits = claims_waits ? 1U : 0U}, meet));
  std::erase_if(sleepers_, [this](const auto& sleeper) {
    const bool is_stale = sleeper.second.last_look != looks_;
    if (is_stale) census_->forget_walked(sleeper.first);
    return is_stale;
  });
  return has_walked;
}

}  // namespace wick::waits
