#include "waits/probe.hpp"

#include <cmath>

#include "base/log.hpp"
#include "base/lru.hpp"
#include "waits/hooks.hpp"
#include "waits/sleepers.hpp"
#include "waits/thread_count.hpp"

namespace wick::waits {
namespace {

using namespace std::chrono_literals;
using sampler::RawSample;
using sampler::Sink;

// A shorter wait is likely to end before its walk is confirmed, and is counted then.
constexpr uint64_t least_walked_wait_ns = 10'000'000;
constexpr int max_looks = 4;
// A program that exits just after a long wait takes its runtime's names with it.
constexpr Duration between_recorded_looks = 250ms;
constexpr int most_time_looking = 20;  // one part in

class WaitProbe : public sampler::Probe {
 public:
  WaitProbe(sampler::Sampler& sampler, std::shared_ptr<sampler::Census> census)
      : sampler_(sampler), sleepers_(sampler, std::move(census)), threads_(sampler) {}

  void use(Hooks hooks) { hooks_ = std::move(hooks); }

  Result<> start(Sink& sink) override {
    if (!hooks_) return {};
    TRY(hooks_->attach());
    is_timing_ = true;
    return sleepers_.start_clocks(sink);
  }

  SteadyTime on_wake(Sink& sink) override {
    if (!is_timing_ || !sampler_.options().is_recording) return SteadyTime::max();
    if (const SteadyTime now = steady_now(); now >= next_look_) {
      look_until_sure(sink, false);
      next_look_ = now + std::max(between_recorded_looks, (steady_now() - now) * most_time_looking);
    }
    return next_look_;
  }

  void close_window(Sink& sink) override {
    const bool counts_threads = sampler_.options().types.has(ProfileType::Threads);
    if (is_timing_ || counts_threads) look_until_sure(sink, counts_threads);
    if (counts_threads) threads_.report(sink);
    if (hooks_ && hooks_->is_overfull() && !std::exchange(warned_of_room_, true)) {
      log::warning("waits are timed for only {} threads; narrow the scope", WICK_MAX_THREADS);
    }
  }

  void stop(Sink& sink) override {
    if (!is_timing_) return;
    look_until_sure(sink, false);
    hooks_->detach();
    is_timing_ = false;
  }

  void on_process(const sampler::ProcessInfo& process) override {
    if (process.executable && process.executable->is_go) go_.insert(process.key, true);
  }

  void on_cpu_sample(const wick_sample_record& record, const RawSample& sample) override {
    if (sampler_.options().types.has(ProfileType::Threads) && !is_go(sample.process)) {
      threads_.saw_running(record.tid, sample);
    }
  }

  void on_stack(const wick_sample_record& record, const RawSample& sample, Sink& sink) override {
    const wick_wait& wait = record.wait;
    if ((wait.flags & WICK_WAIT_BEGINS) != 0) {
      begun_.insert(record.tag, sampler_.hold(sample));
      return;
    }
    RawSample whole = sample;
    if ((wait.flags & (WICK_WAIT_WAS_BEGUN | WICK_WAIT_MOVED_ON)) != 0) {
      whole.status = WICK_WALK_UNREADABLE_STACK;
    }
    auto* held = (wait.flags & WICK_WAIT_WAS_BEGUN) != 0 ? begun_.find(record.tag) : nullptr;
    const auto begun = held != nullptr ? std::exchange(*held, nullptr) : nullptr;
    if (begun && begun->process() == sample.process) {
      whole = begun->sample();
      whole.kernel = sample.kernel;
      whole.time = sample.time;
    }
    const double weight = static_cast<double>(wait.weight) / WICK_WAIT_WEIGHT_ONE;
    const bool is_in_futex = (wait.flags & WICK_WAIT_IN_FUTEX) != 0;
    report(whole, wait.time, weight, is_in_futex, sink);
    if (!is_in_futex || wait.time.blocked_ns == 0 || is_go(sample.process)) return;
    // The fraction goes to the next sample, so that the total stays right.
    count_ = std::fmod(count_, 1.0) + weight;
    whole.type = ProfileType::ContentionCount;
    whole.value = static_cast<int64_t>(count_);
    sink.on_sample(whole);
  }

 private:
  bool is_go(const wick_process_key& process) { return go_.find(process) != nullptr; }

  void look_until_sure(Sink& sink, bool counts_threads) {
    for (int count = 0; count < (counts_threads ? max_looks : 2); ++count) {
      const auto has_walked = look(sink, counts_threads);
      if (!has_walked && !std::exchange(warned_of_census_, true)) {
        log::warning("sleeping threads are missed: {}", has_walked.error().message);
      }
      if (!has_walked.value_or(false)) return;
    }
  }

  Result<bool> look(Sink& sink, bool counts_threads) {
    const bool wants_all =
        sampler_.options().types.has_any({ProfileType::OffCpu, ProfileType::Wall});
    const auto wanted = [&](const wick_thread_record& thread) {
      if (counts_threads && !is_go(thread.process) && threads_.needs(thread.ids.tid)) return true;
      return (wants_all || (thread.is_in_futex != 0 && !is_go(thread.process))) &&
             thread.waited.blocked_ns + thread.waited.queued_ns >= least_walked_wait_ns;
    };
    const auto visit = [&](const Sleepers::Sighting& seen) {
      const wick_thread_record& thread = seen.thread;
      if (seen.stack && thread.is_walked != 0) {
        report(seen.stack->sample(), thread.waited, 1, thread.is_in_futex != 0, sink);
      }
      if (!is_go(thread.process)) {
        if (counts_threads) threads_.add(thread, seen.stack);
      } else if (thread.ids.tid == thread.ids.pid) {
        for (const ProfileType type : {ProfileType::Contention, ProfileType::ContentionCount}) {
          sink.on_gap(thread.process, type,
                      "Go's locks park goroutines, not threads, so the kernel sees no wait; "
                      "--type threads shows where goroutines are blocked");
        }
      }
    };
    return sleepers_.look(sink, is_timing_, wanted, visit);
  }

  void report(RawSample sample, const wick_wait_time& time, double weight, bool is_in_futex,
              Sink& sink) {
    const auto scaled = [weight](uint64_t ns) {
      return std::llround(weight * static_cast<double>(ns));
    };
    sample.waited = Duration(time.blocked_ns + time.queued_ns);
    sample.value = scaled(time.blocked_ns);
    sample.type = ProfileType::Contention;
    if (is_in_futex && !is_go(sample.process)) sink.on_sample(sample);
    sample.type = ProfileType::OffCpu;
    sink.on_sample(sample);
    sample.value = scaled(time.queued_ns);
    sample.is_queued = true;
    sink.on_sample(sample);
  }

  sampler::Sampler& sampler_;
  std::optional<Hooks> hooks_;
  Sleepers sleepers_;
  ThreadCount threads_;
  Lru<wick_process_key, bool, BytesHash> go_{16384};
  Lru<uint64_t, std::shared_ptr<sampler::HeldStack>> begun_{1024};  // by the kernel's thread id
  double count_ = 0;
  SteadyTime next_look_;
  bool is_timing_ = false;
  bool warned_of_room_ = false;
  bool warned_of_census_ = false;
};

}  // namespace

Result<std::unique_ptr<sampler::Probe>> make_probe(sampler::Sampler& sampler,
                                                   const std::shared_ptr<sampler::Census>& census) {
  auto probe = std::make_unique<WaitProbe>(sampler, census);
  if (sampler.options().types.has_any(waiting_types)) {
    probe->use(TRY(Hooks::load(sampler, *census, *probe)));
  }
  return probe;
}

}  // namespace wick::waits
