#include "waits/sleepers.hpp"

#include "runtime/context/reading.hpp"

namespace wick::waits {

void Sleepers::look(sampler::Turn& turn, bool claims_waits, Wanted wanted, Visit visit,
                    std::function<void(const Result<bool>&)> done) {
  ++looks_;
  turn.take_census(
      {.wants_stacks = 1, .claims_waits = claims_waits ? 1U : 0U},
      [this, &turn, wanted = std::move(wanted), visit = std::move(visit)](
          const wick_thread_record& thread, const wick_thread_start* start) {
        visit({thread, meet(thread, start, wanted, turn.sink())});
      },
      [this, done = std::move(done)](const Result<>& taken) {
        const bool has_walked = walker_.has_value();
        walker_.reset();
        if (taken) forget_unseen();
        done(taken.map([has_walked] { return has_walked; }));
      });
}

std::shared_ptr<sampler::HeldStack> Sleepers::meet(const wick_thread_record& thread,
                                                   const wick_thread_start* start,
                                                   const Wanted& wanted, sampler::Sink& sink) {
  const auto known = sleepers_.find(thread.ids.tid);
  // An id that has changed hands can also have the same count of switches.
  if (known != sleepers_.end() && known->second.stack->process() != thread.process) {
    known->second.last_look = 0;
    return nullptr;
  }
  if (known != sleepers_.end() && thread.is_walked != 0) {
    known->second.last_look = looks_;
    return known->second.stack;
  }
  if (start == nullptr || !wanted(thread) || !census_->mark_walked(thread)) return nullptr;

  const auto stack = walk(thread, *start, sink);
  const bool is_repeated = known != sleepers_.end() && known->second.stack == stack;
  sleepers_[thread.ids.tid] = {stack, looks_};
  return is_repeated ? stack : nullptr;
}

std::shared_ptr<sampler::HeldStack> Sleepers::walk(const wick_thread_record& thread,
                                                   const wick_thread_start& start,
                                                   sampler::Sink& sink) {
  sampler::Stores& stores = host_.stores();
  if (!walker_ || walker_->process() != thread.process) {
    walker_.emplace(thread, stores.files, stores.runtimes, stores.reader);
  }
  sampler::RawSample sample{
      .process = thread.process,
      .process_name = {thread.name, strnlen(thread.name, sizeof thread.name)},
      .status = static_cast<wick_walk_status>(start.status),
      .kernel = {reinterpret_cast<const uint64_t*>(start.kernel), start.kernel_frames},
      .tid = thread.ids.tid};
  const wick_context_layout* layout = stores.contexts.layout_of(thread.process);
  std::vector<uint64_t> frames;
  wick::walk::Chain chain;
  const SteadyTime deadline = steady_now() + sandbox::Sandbox::longest_silence;
  // It has to be walked while it rests, so this waits for tables, though not for a slow mount.
  for (bool walks = sample.status == WICK_WALK_MORE; walks;) {
    frames.clear();
    chain = {};
    sample.status = walker_->walk(start, frames, chain, layout != nullptr ? layout->kind : 0);
    const sampler::Ticket awaited = stores.files.awaited();
    do {
      stores.jobs.pump();
    } while (walker_->is_waiting() && stores.files.is_pending(awaited) && stores.jobs.wait(false));
    walks = walker_->is_waiting() && !stores.files.is_pending(awaited) && steady_now() < deadline;
  }
  sample.user = frames;
  auto* hosted = stores.runtimes.find(thread.process);
  if (hosted != nullptr)
    stores.namer.name(*hosted, {sample.user, chain.words, chain.status}, sample, frames, sink);
  if (host_.options().sample_labels) {
    runtime::Instance* instance = hosted != nullptr ? hosted->instance.get() : nullptr;
    stores.contexts.look_at(sample, chain.thread, instance);
    layout = stores.contexts.layout_of(thread.process);
    std::vector<uint64_t> notes;
    if (layout != nullptr)
      notes = runtime::context::take_notes(walker_->memory(), *layout, chain.thread);
    const std::string_view name(thread.thread_name,
                                strnlen(thread.thread_name, sizeof thread.thread_name));
    sample.context = stores.contexts.context_of(sample, {name, chain.thread, notes}, instance);
  }
  return stores.held.hold(sample);
}

void Sleepers::forget_unseen() {
  std::erase_if(sleepers_, [this](const auto& sleeper) {
    const bool is_stale = sleeper.second.last_look != looks_;
    if (is_stale) census_->forget_walked(sleeper.first);
    return is_stale;
  });
}

}  // namespace wick::waits
