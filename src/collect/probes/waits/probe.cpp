#include "waits/probe.hpp"

#include <cmath>

#include "base/budget.hpp"
#include "base/log.hpp"
#include "base/lru.hpp"
#include "profile/sample_weight.hpp"
#include "waits/hooks.hpp"
#include "waits/sleepers.hpp"
#include "waits/thread_count.hpp"

namespace wick::waits {
namespace {

using namespace std::chrono_literals;
using sampler::RawSample;
using sampler::Sink;
using sampler::Turn;

// A shorter wait is likely to end before its walk is confirmed, and is counted then.
constexpr uint64_t least_walked_wait_ns = 10'000'000;
constexpr int max_looks = 4;
// A program that exits just after a long wait takes its runtime's names with it.
constexpr Duration between_recorded_looks = 250ms;

class WaitProbe : public sampler::Probe {
 public:
  WaitProbe(sampler::ProbeHost& host, std::shared_ptr<sampler::Census> census)
      : host_(host), sleepers_(host, std::move(census)), threads_(host) {}

  void use(Hooks hooks) { hooks_ = std::move(hooks); }

  Result<> start(Turn& turn) override {
    if (!hooks_) return {};
    TRY(hooks_->attach());
    is_timing_ = true;
    Sleepers::start_clocks(turn);
    return {};
  }

  void on_wake(Turn& turn) override {
    const SteadyTime now = steady_now();
    if (now < next_wake()) return;
    looked_at_ = now;
    look_until_sure(turn, false);
    turn.then([this] { look_budget_.charge(looked_at_, steady_now() - looked_at_); });
  }

  SteadyTime next_wake() const override {
    if (!is_timing_ || !host_.options().is_recording) return SteadyTime::max();
    return std::max(looked_at_ + between_recorded_looks, look_budget_.ready_at());
  }

  void close_window(Turn& turn) override {
    const bool counts_threads = host_.options().types.has(ProfileType::Threads);
    if (is_timing_ || counts_threads) look_until_sure(turn, counts_threads);
    if (counts_threads) turn.then([this, &turn] { threads_.report(turn.sink()); });
    if (hooks_ && hooks_->is_overfull() && !std::exchange(warned_of_room_, true)) {
      log::warning("waits are timed for only {} threads; narrow the scope", WICK_MAX_THREADS);
    }
  }

  void stop(Turn& turn) override {
    if (!is_timing_) return;
    look_until_sure(turn, false);
    turn.then([this] {
      hooks_->detach();
      is_timing_ = false;
    });
  }

  void on_process(const sampler::ProcessInfo& process) override {
    if (process.executable && process.executable->is_go) go_.insert(process.key, true);
  }

  void on_cpu_sample(const wick_sample_record& record, const RawSample& sample) override {
    if (host_.options().types.has(ProfileType::Threads) && !is_go(sample.process)) {
      threads_.saw_running(record.tid, sample);
    }
  }

  void on_stack(const wick_sample_record& record, const RawSample& sample, Sink& sink) override {
    const wick_wait& wait = record.wait;
    if ((wait.flags & WICK_WAIT_BEGINS) != 0) {
      begun_.insert(record.tag, host_.stores().held.hold(sample));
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
    whole.tid = record.tid;
    whole.waited_before = claimed(record.tid);
    whole.weight = weight_of(record.tid, wait.time, weight);
    report(whole, wait.time, weight, is_in_futex, sink);
    if (!is_in_futex || wait.time.blocked_ns == 0 || is_go(sample.process)) return;
    // The fraction goes to the next sample, so that the total stays right.
    count_ = std::fmod(count_, 1.0) + weight;
    whole.type = ProfileType::ContentionCount;
    whole.value = whole.weight = static_cast<int64_t>(count_);
    sink.on_sample(whole);
  }

 private:
  bool is_go(const wick_process_key& process) { return go_.find(process) != nullptr; }

  Duration claimed(uint32_t tid) {
    const uint64_t* before = claimed_ns_.find(tid);
    return Duration(before != nullptr ? *before : 0);
  }

  // A wait is one sample, in however many parts it was counted.
  int64_t weight_of(uint32_t tid, const wick_wait_time& last_part, double repeats) {
    uint64_t* claimed = claimed_ns_.find(tid);
    const uint64_t before = claimed != nullptr ? std::exchange(*claimed, 0) : 0;
    const uint64_t length = last_part.blocked_ns + last_part.queued_ns;
    if (repeats > 1) return std::llround(repeats * static_cast<double>(length));
    return static_cast<int64_t>(std::min<uint64_t>(before + length, heaviest_wait_ns));
  }

  void note_claim(const wick_thread_record& thread) {
    const uint64_t length = thread.waited.blocked_ns + thread.waited.queued_ns;
    claimed_ns_.insert(thread.ids.tid, claimed(thread.ids.tid).count() + length);
  }

  void look_until_sure(Turn& turn, bool counts_threads, int looks = 1) {
    const bool wants_all = host_.options().types.has_any({ProfileType::OffCpu, ProfileType::Wall});
    const auto wanted = [this, counts_threads, wants_all](const wick_thread_record& thread) {
      if (counts_threads && !is_go(thread.process) && threads_.needs(thread.ids.tid)) return true;
      return (wants_all || (thread.is_in_futex != 0 && !is_go(thread.process))) &&
             thread.waited.blocked_ns + thread.waited.queued_ns >= least_walked_wait_ns;
    };
    const auto visit = [this, counts_threads, &sink = turn.sink()](const Sleepers::Sighting& seen) {
      const wick_thread_record& thread = seen.thread;
      if (seen.stack && thread.is_walked != 0) {
        RawSample sample = seen.stack->sample();
        sample.tid = thread.ids.tid;
        sample.waited_before = claimed(sample.tid);
        report(sample, thread.waited, 1, thread.is_in_futex != 0, sink);
        note_claim(thread);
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
    const auto done = [this, &turn, counts_threads, looks](const Result<bool>& has_walked) {
      if (!has_walked && !std::exchange(warned_of_census_, true)) {
        log::warning("sleeping threads are missed: {}", has_walked.error().message);
      }
      if (has_walked.value_or(false) && looks < (counts_threads ? max_looks : 2)) {
        look_until_sure(turn, counts_threads, looks + 1);
      }
    };
    sleepers_.look(turn, is_timing_, wanted, visit, done);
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
    sample.value = scaled(time.queued_ns - time.throttled_ns);
    sample.held_by = sampler::Holder::BusyCpu;
    sink.on_sample(sample);
    sample.value = scaled(time.throttled_ns);
    sample.held_by = sampler::Holder::Quota;
    sink.on_sample(sample);
  }

  sampler::ProbeHost& host_;
  std::optional<Hooks> hooks_;
  Sleepers sleepers_;
  ThreadCount threads_;
  Lru<wick_process_key, bool, BytesHash> go_{16384};
  Lru<uint64_t, std::shared_ptr<sampler::HeldStack>> begun_{1024};  // by the kernel's thread id
  Lru<uint32_t, uint64_t> claimed_ns_{WICK_MAX_THREADS};            // of each thread's present wait
  double count_ = 0;
  SteadyTime looked_at_;
  Budget look_budget_{20};
  bool is_timing_ = false;
  bool warned_of_room_ = false;
  bool warned_of_census_ = false;
};

}  // namespace

Result<std::unique_ptr<sampler::Probe>> make_probe(sampler::ProbeHost& host,
                                                   const std::shared_ptr<sampler::Census>& census) {
  auto probe = std::make_unique<WaitProbe>(host, census);
  if (host.options().types.has_any(waiting_types)) {
    probe->use(TRY(Hooks::load(host, *census, *probe)));
  }
  return probe;
}

}  // namespace wick::waits
