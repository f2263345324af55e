#include "waits/idle.hpp"

#include <algorithm>

#include "profile/runtimes.hpp"

namespace wick::waits {
namespace {

using formats::spelling::Waiting;
using formats::spelling::WaitTraits;
using Calls = std::span<const WaitTraits>;

// A pool's own loop lies this close to the start of its thread; a request's code lies deeper.
constexpr ptrdiff_t most_frames_of_a_pool = 2;

Calls::iterator first_that_waits(Calls calls, Waiting how) {
  return std::ranges::find(calls, how, &WaitTraits::waiting);
}

bool has_wait(Calls calls, Waiting how) {
  return first_that_waits(calls, how) != calls.end();
}

bool lies_in_pool(Calls calls, Calls::iterator wait) {
  return std::ranges::count(calls.begin(), wait, false, &WaitTraits::is_plumbing) <=
         most_frames_of_a_pool;
}

bool script_is_idle(Calls calls) {
  const auto wait = first_that_waits(calls, Waiting::ForEvent);
  const auto caller = std::find_if(std::reverse_iterator(wait), calls.rend(), [](WaitTraits call) {
    return !call.is_plumbing || call.waiting != Waiting::No;
  });
  if (caller != calls.rend() && caller->waiting == Waiting::RunsLoop) return true;
  return wait != calls.end() && lies_in_pool(calls, wait);
}

bool native_is_idle(Calls calls, bool is_runtimes_own) {
  if (has_wait(calls, Waiting::InItsLoop) || has_wait(calls, Waiting::InLibuv)) return true;
  const auto wait = first_that_waits(calls, Waiting::ForEvent);
  return wait != calls.end() && (is_runtimes_own || lies_in_pool(calls, wait));
}

// A marker, or code of which not even the file is known.
bool hides_calls(const Frame& frame) {
  return frame.kind == FrameKind::Marker || (frame.is_unnamed && frame.binary == 0);
}

}  // namespace

IdleCheck::Traits IdleCheck::traits_of(FrameId frame) {
  if (frame >= traits_.size()) traits_.resize(profile_.frames.size());
  if (!traits_[frame]) traits_[frame] = formats::spelling::wait_traits(profile_.text(frame));
  return *traits_[frame];
}

bool IdleCheck::is_idle(std::span<const FrameId> stack, FrameKind runtime) {
  const bool is_hosted = runtime_of(runtime).is_hosted;
  // Without its root nothing tells how deep a wait lies, and a runtime's unnamed code may be any.
  bool is_obscure = false;
  size_t called_by_script = 0;  // the first of the native frames that no script frame follows
  native_.clear();
  script_.clear();
  for (const FrameId id : stack) {
    const Frame& frame = profile_.frames[id];
    if (frame.kind == FrameKind::Kernel) continue;
    is_obscure |= hides_calls(frame) && (is_hosted || id == stack.front());
    const bool is_script = runtime_of(frame.kind).is_hosted;
    (is_script ? script_ : native_).push_back(traits_of(id));
    if (is_script) called_by_script = native_.size();
  }
  if (has_wait(native_, Waiting::ForItsTurn)) return false;
  if (has_wait(native_, Waiting::ForWork) || has_wait(script_, Waiting::ForWork)) return true;
  // An extension's event loop needs no more of the stack than its end.
  const Calls end = Calls(native_).subspan(called_by_script);
  const bool runs_loop = !script_.empty() && script_.back().waiting == Waiting::RunsLoop;
  if (runtime == FrameKind::Python && has_wait(end, Waiting::InLibuv)) return true;
  if (runs_loop && has_wait(end, Waiting::InItsLoop)) return true;
  // An Erlang process that waits is on no thread.
  if (runtime == FrameKind::Beam && script_.empty() && has_wait(end, Waiting::InAnySystemCall))
    return true;
  if (is_obscure || runtime == FrameKind::Go) return false;
  return script_.empty() ? native_is_idle(native_, is_hosted) : script_is_idle(script_);
}

}  // namespace wick::waits
