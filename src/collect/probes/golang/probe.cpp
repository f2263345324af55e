#include "golang/probe.hpp"

#include "base/budget.hpp"
#include "base/log.hpp"
#include "golang/process.hpp"
#include "golang/roster.hpp"

namespace wick::golang {
namespace {

using namespace std::chrono_literals;
using sampler::Sink;
using sampler::Turn;

constexpr size_t max_go_processes = 2048;
constexpr size_t max_buckets_in_all = 1 << 20;
constexpr size_t max_sites_in_all = 1 << 17;

// A process's memory goes with it, so only what was read in time is left of one that ends.
struct Cadence {
  Duration least;  // between readings
  int64_t parts;   // of the time, one of which may go to reading
};
// A program may collect garbage for its own heap profile and exit a millisecond later.
constexpr Cadence recording_cadence{1ms, 20};
constexpr Cadence agent_cadence{100ms, 200};
constexpr Duration between_looks = 1s;
constexpr Duration between_censuses = 4ms;
// A recording has less reason to expect the end of a process that it did not see start.
constexpr Duration between_readings_of_old = 100ms;
// The agent reads a new process between windows for this long, at intervals that grow with its age.
constexpr Duration new_process_age = 1min;
constexpr int64_t readings_per_lifetime = 4;

// Once a window's readings have cost this much, the remaining processes get smaller samples.
constexpr Duration generous_time = 200ms;
constexpr GoroutineLimits frugal_limits{.listed = 8192, .walked = 256};

// When a repeated task is next due.
class Schedule {
 public:
  explicit Schedule(int64_t parts) : budget_(parts) {}

  SteadyTime due() const { return std::max(not_before_, budget_.ready_at()); }

  // One slow run, which usually has filled a cache, costs no more than the run before it.
  void note_run(Duration cost, Duration least_pause) {
    const SteadyTime now = steady_now();
    budget_.charge(now, std::min(cost, last_cost_));
    last_cost_ = cost;
    not_before_ = now + least_pause;
  }

 private:
  Budget budget_;
  SteadyTime not_before_;
  Duration last_cost_{};
};

struct Followed {
  wick_process_key key;
  GoProcess process;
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
  GoProbe(sampler::ProbeHost& host)
      : host_(host),
        types_(host.options().types),
        is_eager_(host.options().is_recording && host.options().has_scope()),
        cadence_(is_eager_ ? recording_cadence : agent_cadence) {}

  Result<> start(Turn& turn) override {
    take_census(turn);
    if (!types_.has(ProfileType::Alloc)) return {};
    turn.then([this, &turn] {
      for_each_followed(turn, [this, &turn](Followed& each) {
        read(each, {ProfileType::Alloc}, {}, turn.sink());
      });
    });
    return {};
  }

  void on_process(const sampler::ProcessInfo& info) override {
    if (!info.executable || !info.executable->is_go) return;
    const bool is_followed = followed_.contains(info.key);
    if (!is_followed && followed_.size() >= max_go_processes) {
      refused_ = info.key;
      return;
    }
    std::shared_ptr<Binary>& binary = binaries_[info.executable_key];
    if (!binary) binary = std::make_shared<Binary>(host_.stores().files, host_.stores().reader);
    binary->set_file(info.executable->file_id);
    if (is_followed) return;
    const bool is_new = roster_.is_new(info.key);
    followed_.emplace(info.key, Followed{info.key, {binary, is_new}, is_new});
    awaits_census_ = true;
  }

  void on_wake(Turn& turn) override {
    if (!reads_between_windows()) return;
    if (wants_census() && steady_now() >= censuses_.due()) refresh(turn);
    turn.then([this, &turn] {
      if (steady_now() >= readings_.due()) read_those_due(turn);
    });
  }

  SteadyTime next_wake() const override {
    if (!reads_between_windows()) return SteadyTime::max();
    // News of a process does not wake the collector.
    SteadyTime next = steady_now() + between_looks;
    for (const auto& [key, each] : followed_) next = std::min(next, next_reading(each));
    next = std::max(next, readings_.due());
    return wants_census() ? std::min(next, censuses_.due()) : next;
  }

  void close_window(Turn& turn) override {
    refresh(turn);
    turn.then([this, &turn] { read_all(turn); });
  }

 private:
  using ThreadCounts = std::unordered_map<wick_process_key, int, BytesHash>;

  bool reads_between_windows() const { return is_eager_ || types_.has(ProfileType::Alloc); }
  bool wants_census() const { return is_eager_ || awaits_census_; }

  // A step for each. A drain may add processes meanwhile, but only forget_unneeded() removes any.
  void for_each_followed(Turn& turn, const std::function<void(Followed&)>& visit) {
    for (auto& entry : followed_) turn.then([visit, &each = entry.second] { visit(each); });
  }

  void read_all(Turn& turn) {
    Sink& sink = turn.sink();
    for_each_followed(turn, [this, &sink, began = thread_cpu_time()](Followed& each) {
      const bool is_frugal = thread_cpu_time() - began > generous_time;
      if (read(each, types_, is_frugal ? frugal_limits : GoroutineLimits{}, sink))
        give_levels(each, sink);
      give_gaps(each, sink);
    });
    turn.then([this, &sink, began = steady_now()] {
      if (last_success_ < began) give_last_levels(sink);
      give_refusal(sink);
      forget_unneeded();
    });
  }

  void give_refusal(Sink& sink) {
    if (const auto refused = std::exchange(refused_, std::nullopt)) {
      const auto reason = fmt::format("Wick reads at most {} Go processes", max_go_processes);
      for (const TypeFacts& facts : profile_types) {
        if (probed_types.has(facts.type)) sink.on_gap(*refused, facts.type, reason);
      }
    }
  }

  void refresh(Turn& turn) {
    take_census(turn);
    turn.then([this, began = thread_cpu_time()] {
      // A command is most likely to start its Go program early on.
      const Duration relaxed = std::min(agent_cadence.least, (steady_now() - created_at_) / 20);
      censuses_.note_run(
          thread_cpu_time() - began,
          std::max({cadence_.least, between_censuses, awaits_census_ ? Duration() : relaxed}));
    });
  }

  void take_census(Turn& turn) {
    const auto threads = std::make_shared<ThreadCounts>();
    const auto visit = [this, threads](const wick_thread_record& thread, const wick_thread_start*) {
      // A child that has yet to call exec shows its parent's memory, but has only one thread.
      const auto known =
          ++(*threads)[thread.process] == 2 ? followed_.find(thread.process) : followed_.end();
      if (known == followed_.end()) return;
      known->second.tid = thread.ids.tid;
      known->second.name.assign(thread.name, strnlen(thread.name, sizeof thread.name));
    };
    turn.take_census({}, visit, [this, threads, began = steady_now()](const Result<>& taken) {
      if (!taken) return log::debug("Go processes: {}", taken.error().message);
      after_census(*threads, began);
    });
  }

  void after_census(const ThreadCounts& threads, SteadyTime began) {
    std::vector<wick_process_key> processes;
    processes.reserve(threads.size());
    for (const auto& [key, count] : threads) processes.push_back(key);
    roster_.update(processes, began);
    awaits_census_ = false;
    for (auto& [key, each] : followed_) {
      if (threads.contains(each.key)) {
        each.gone_at = SteadyTime::max();
      } else if (each.found_at < began) {
        each.gone_at = std::min(each.gone_at, began);
        each.tid = 0;
      }
      const bool is_starting = each.tid == 0 && !each.is_gone() && began - each.found_at < 1s;
      awaits_census_ = awaits_census_ || is_starting;
    }
  }

  SteadyTime next_reading(const Followed& each) const {
    if (each.tid == 0) return SteadyTime::max();
    if (is_eager_) return each.read_at + (each.is_new ? 0ms : between_readings_of_old);
    if (each.read_at < each.found_at) return each.found_at;
    const Duration age = each.read_at - each.found_at;
    if (!each.is_new || age > new_process_age || !each.last.heap) return SteadyTime::max();
    return each.read_at + age / readings_per_lifetime;
  }

  void read_those_due(Turn& turn) {
    const SteadyTime now = steady_now();
    const TypeSet types = is_eager_ ? types_ : TypeSet{ProfileType::Alloc};
    bool is_any_due = false;
    for (auto& entry : followed_) {
      if (next_reading(entry.second) > now) continue;
      turn.then([this, &turn, types, &each = entry.second] { read(each, types, {}, turn.sink()); });
      is_any_due = true;
    }
    if (!is_any_due) return;
    turn.then([this, began = thread_cpu_time()] {
      readings_.note_run(thread_cpu_time() - began, cadence_.least);
    });
  }

  // Gives what it has allocated at once, and keeps the rest. False if it could not be read.
  bool read(Followed& each, TypeSet types, GoroutineLimits goroutine_limits, Sink& sink) {
    if (each.tid == 0) return false;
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
    for (const auto& [stack, value, weight] : std::exchange(samples, {})) {
      binary.to_words(stack, host_.stores().namer.names(), words_);
      sink.on_sample({.process = each.key,
                      .process_name = each.name,
                      .status = stack.status,
                      .user = words_,
                      .type = type,
                      .value = value,
                      .weight = weight});
    }
  }

  void give_levels(Followed& each, Sink& sink) {
    if (each.last.goroutines) give(each, ProfileType::Threads, *each.last.goroutines, sink);
    if (each.last.heap) give(each, ProfileType::InUse, each.last.heap->in_use, sink);
  }

  // With nothing left running, a recording shows the last moment at which something was.
  void give_last_levels(Sink& sink) {
    for (auto& [key, each] : followed_) {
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
    std::erase_if(followed_, [this](const auto& entry) {
      if (!entry.second.is_gone()) return false;
      buckets_ -= entry.second.process.buckets();
      return true;
    });
  }

  sampler::ProbeHost& host_;
  TypeSet types_;
  bool is_eager_;
  Cadence cadence_;
  Roster roster_;
  std::unordered_map<wick_process_key, Followed, BytesHash> followed_;
  std::unordered_map<wick_file_key, std::shared_ptr<Binary>, BytesHash> binaries_;
  std::optional<wick_process_key> refused_;
  size_t buckets_ = 0;
  bool awaits_census_ = false;
  Schedule censuses_{cadence_.parts};
  Schedule readings_{cadence_.parts};
  SteadyTime created_at_ = steady_now();
  SteadyTime last_success_;
  std::vector<uint64_t> words_;
};

}  // namespace

std::unique_ptr<sampler::Probe> make_probe(sampler::ProbeHost& host) {
  return std::make_unique<GoProbe>(host);
}

}  // namespace wick::golang
