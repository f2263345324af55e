#include "golang/probe.hpp"

#include <list>

#include "base/log.hpp"
#include "golang/pace.hpp"
#include "golang/process.hpp"
#include "golang/roster.hpp"

namespace wick::golang {
namespace {

using namespace std::chrono_literals;
using sampler::Sink;

constexpr size_t max_go_processes = 2048;
constexpr size_t max_buckets_in_all = 1 << 20;
constexpr size_t max_sites_in_all = 1 << 17;

// A process's memory goes with it, so only what was read in time is left of one that ends.
struct Cadence {
  Duration least;      // between readings
  int64_t rest_ratio;  // of time at rest to time spent reading
};
// A program may collect garbage for its own heap profile and exit a millisecond later.
constexpr Cadence recording_cadence{1ms, 20};
constexpr Cadence agent_cadence{100ms, 200};
constexpr Duration between_looks = 1s;
constexpr Duration between_censuses = 4ms;
// A recording has less reason to expect the end of a process that it did not see start.
constexpr Duration between_readings_of_old = 100ms;
// The agent reads a new process between windows for this long, at intervals that grow with its age.
constexpr Duration youth = 1min;
constexpr int64_t readings_per_lifetime = 4;

// Once a window's readings have cost this much, the remaining processes get smaller samples.
constexpr Duration generous_time = 200ms;
constexpr GoroutineLimits frugal_limits{.listed = 8192, .walked = 256};
constexpr Duration between_drains = 50ms;

struct Followed {
  wick_process_key key;
  Process process;
  bool is_new;
  SteadyTime found_at = steady_now();
  std::string name;
  uint32_t tid = 0;  // 0 until a census has seen its runtime's threads, and after it has gone
  SteadyTime read_at;
  SteadyTime gone_at = SteadyTime::max();
  Reading last;  // its errors, and its levels while they may be needed

  bool is_gone() const { return gone_at != SteadyTime::max(); }
};

class GoProbe : public sampler::Probe {
 public:
  GoProbe(sampler::Sampler& sampler, std::shared_ptr<sampler::Census> census)
      : sampler_(sampler),
        census_(std::move(census)),
        types_(sampler.options().types),
        is_eager_(sampler.options().is_recording && sampler.options().has_scope()),
        cadence_(is_eager_ ? recording_cadence : agent_cadence) {}

  Result<> start(Sink& sink) override {
    TRY(take_census(sink));
    if (!types_.has(ProfileType::Alloc)) return {};
    for (Followed& each : followed_) read(each, {ProfileType::Alloc}, {}, sink);
    return {};
  }

  void on_process(const sampler::ProcessInfo& info) override {
    if (!info.executable || !info.executable->is_go) return;
    const bool is_followed = by_key_.contains(info.key);
    if (!is_followed && followed_.size() >= max_go_processes) {
      refused_ = info.key;
      return;
    }
    std::shared_ptr<Binary>& binary = binaries_[info.executable_key];
    if (!binary) binary = std::make_shared<Binary>(sampler_.files(), sampler_.reader());
    binary->set_file(info.executable->file_id);
    if (is_followed) return;
    const bool is_new = roster_.is_new(info.key);
    by_key_[info.key] = &followed_.emplace_back(Followed{info.key, {binary, is_new}, is_new});
    awaits_census_ = true;
  }

  SteadyTime on_wake(Sink& sink) override {
    if (!is_eager_ && !types_.has(ProfileType::Alloc)) return SteadyTime::max();
    if (wants_census() && steady_now() >= census_pace_.due()) refresh(sink);
    if (steady_now() >= reading_pace_.due()) read_those_due(sink);
    // News of a process does not wake the collector.
    SteadyTime next = steady_now() + between_looks;
    for (const Followed& each : followed_) next = std::min(next, next_reading(each));
    next = std::max(next, reading_pace_.due());
    return wants_census() ? std::min(next, census_pace_.due()) : next;
  }

  void close_window(Sink& sink) override {
    refresh(sink);
    const Duration began = thread_cpu_time();
    bool has_live = false;
    for (Followed& each : followed_) {
      const bool is_frugal = thread_cpu_time() - began > generous_time;
      if (read(each, types_, is_frugal ? frugal_limits : GoroutineLimits{}, sink)) {
        give_levels(each, sink);
        has_live = true;
      }
      give_gaps(each, sink);
    }
    if (!has_live) give_last_levels(sink);
    if (const auto refused = std::exchange(refused_, std::nullopt)) {
      const auto reason = fmt::format("Wick reads at most {} Go processes", max_go_processes);
      for (const TypeFacts& facts : profile_types) {
        if (probed_types.has(facts.type)) sink.on_gap(*refused, facts.type, reason);
      }
    }
    forget_unneeded();
  }

 private:
  bool wants_census() const { return is_eager_ || awaits_census_; }

  void refresh(Sink& sink) {
    const Duration began = thread_cpu_time();
    const auto taken = take_census(sink);
    if (!taken) log::debug("Go processes: {}", taken.error().message);
    // A command is most likely to start its Go program early on.
    const Duration relaxed = std::min(agent_cadence.least, (steady_now() - created_at_) / 20);
    census_pace_.rest(
        thread_cpu_time() - began, cadence_.rest_ratio,
        std::max({cadence_.least, between_censuses, awaits_census_ ? Duration() : relaxed}));
  }

  Result<> take_census(Sink& sink) {
    const SteadyTime began = steady_now();
    std::unordered_map<wick_process_key, int, BytesHash> threads;
    std::vector<wick_process_key> processes;
    TRY(census_->take(sink, {}, [&](const wick_thread_record& thread, const wick_thread_start*) {
      const int count = ++threads[thread.process];
      if (count == 1) processes.push_back(thread.process);
      // A child that has yet to call exec shows its parent's memory, but has only one thread.
      const auto known = count == 2 ? by_key_.find(thread.process) : by_key_.end();
      if (known == by_key_.end()) return;
      known->second->tid = thread.ids.tid;
      known->second->name.assign(thread.name, strnlen(thread.name, sizeof thread.name));
    }));
    roster_.update(processes, began);
    awaits_census_ = false;
    for (Followed& each : followed_) {
      if (threads.contains(each.key)) {
        each.gone_at = SteadyTime::max();
      } else if (each.found_at < began) {
        each.gone_at = std::min(each.gone_at, began);
        each.tid = 0;
      }
      const bool is_starting = each.tid == 0 && !each.is_gone() && began - each.found_at < 1s;
      awaits_census_ = awaits_census_ || is_starting;
    }
    return {};
  }

  SteadyTime next_reading(const Followed& each) const {
    if (each.tid == 0) return SteadyTime::max();
    if (is_eager_) return each.read_at + (each.is_new ? 0ms : between_readings_of_old);
    if (each.read_at < each.found_at) return each.found_at;
    const Duration age = each.read_at - each.found_at;
    if (!each.is_new || age > youth || !each.last.heap) return SteadyTime::max();
    return each.read_at + age / readings_per_lifetime;
  }

  void read_those_due(Sink& sink) {
    const SteadyTime now = steady_now();
    const Duration began = thread_cpu_time();
    bool has_read = false;
    for (Followed& each : followed_) {
      if (next_reading(each) > now) continue;
      read(each, is_eager_ ? types_ : TypeSet{ProfileType::Alloc}, {}, sink);
      has_read = true;
    }
    if (has_read)
      reading_pace_.rest(thread_cpu_time() - began, cadence_.rest_ratio, cadence_.least);
  }

  // Gives what it has allocated at once, and keeps the rest. False if it could not be read.
  bool read(Followed& each, TypeSet types, GoroutineLimits goroutine_limits, Sink& sink) {
    if (each.tid == 0) return false;
    if (steady_now() - drained_at_ > between_drains) {
      sampler_.drain(sink);
      drained_at_ = steady_now();
    }
    const size_t others = buckets_ - each.process.buckets();
    Limits limits{goroutine_limits};
    limits.heap.buckets = std::min(limits.heap.buckets, max_buckets_in_all - others);
    each.process.binary().set_user(each.key.pid);
    auto reading = each.process.read(each.tid, types, limits);
    buckets_ = others + each.process.buckets();
    each.read_at = steady_now();
    if (!reading) return false;
    last_success_ = each.read_at;
    if (reading->heap) give(each, ProfileType::Alloc, reading->heap->allocated, sink);
    each.last = std::move(*reading);
    return true;
  }

  void give(const Followed& each, ProfileType type, Samples& samples, Sink& sink) {
    Binary& binary = each.process.binary();
    binary.set_user(each.key.pid);
    for (const auto& [stack, value] : std::exchange(samples, {})) {
      binary.spell(stack, sampler_.names(), words_);
      sink.on_sample({.process = each.key,
                      .process_name = each.name,
                      .status = stack.status,
                      .user = words_,
                      .type = type,
                      .value = value});
    }
  }

  void give_levels(Followed& each, Sink& sink) {
    if (each.last.goroutines) give(each, ProfileType::Threads, *each.last.goroutines, sink);
    if (each.last.heap) give(each, ProfileType::InUse, each.last.heap->in_use, sink);
  }

  // With nothing left running, a recording shows the last moment at which something was.
  void give_last_levels(Sink& sink) {
    for (Followed& each : followed_) {
      if (each.gone_at >= last_success_) give_levels(each, sink);
    }
  }

  static void give_gaps(Followed& each, Sink& sink) {
    const auto& [goroutines, heap] = each.last;
    if (!goroutines) sink.on_gap(each.key, ProfileType::Threads, goroutines.error().message);
    if (heap) return;
    sink.on_gap(each.key, ProfileType::Alloc, heap.error().message);
    sink.on_gap(each.key, ProfileType::InUse, heap.error().message);
    // Or a later window would be given this one's allocations.
    each.process.ask_for_baseline();
  }

  void forget_unneeded() {
    size_t sites = 0;
    // Before its processes go, so that a program that runs briefly but often is opened once.
    std::erase_if(binaries_, [](const auto& entry) { return entry.second.use_count() == 1; });
    for (const auto& [key, binary] : binaries_) {
      if (sites + binary->cached_sites() > max_sites_in_all) binary->forget_sites();
      sites += binary->cached_sites();
    }
    std::erase_if(followed_, [this](const Followed& each) {
      if (!each.is_gone()) return false;
      buckets_ -= each.process.buckets();
      by_key_.erase(each.key);
      return true;
    });
  }

  sampler::Sampler& sampler_;
  std::shared_ptr<sampler::Census> census_;
  TypeSet types_;
  bool is_eager_;
  Cadence cadence_;
  Roster roster_;
  std::list<Followed> followed_;  // a drain may add to it during a loop
  std::unordered_map<wick_process_key, Followed*, BytesHash> by_key_;
  std::unordered_map<wick_file_key, std::shared_ptr<Binary>, BytesHash> binaries_;
  std::optional<wick_process_key> refused_;
  size_t buckets_ = 0;
  bool awaits_census_ = false;
  Pace census_pace_, reading_pace_;
  SteadyTime created_at_ = steady_now();
  SteadyTime drained_at_, last_success_;
  std::vector<uint64_t> words_;
};

}  // namespace

std::unique_ptr<sampler::Probe> make_probe(sampler::Sampler& sampler,
                                           std::shared_ptr<sampler::Census> census) {
  return std::make_unique<GoProbe>(sampler, std::move(census));
}

}  // namespace wick::golang
