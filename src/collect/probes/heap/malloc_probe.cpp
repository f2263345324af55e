// alloc and inuse from probes on malloc: ties the kernel's programs, the processes and the ledger
// together, and says where the result has gaps.

#include <bpf/bpf.h>

#include "base/log.hpp"
#include "heap/ledger.hpp"
#include "heap/probes.hpp"
#include "heap/tracees.hpp"

// After abi.h, whose types it names.
#include "heap.skel.h"

namespace wick::heap {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_rounds = 1s;
// Most children call exec within this, and are then announced with no census.
constexpr Duration fork_grace = 5ms;
// However slow a census is, a new child waits no more than 1 s for the next.
constexpr Duration most_charged_per_census = 20ms;
// The last snapshot includes what ended this shortly before it, as a shell's command does.
constexpr Duration final_grace = 1s;

void give_gap(sampler::Sink& sink, TypeSet types, const wick_process_key& process,
              std::string_view reason) {
  for (const ProfileType type : {ProfileType::Alloc, ProfileType::InUse}) {
    if (types.has(type)) sink.on_gap(process, type, reason);
  }
}

// Gives every process but Go's the same gap. Remembers 16,384 of them.
class UnableProbe : public sampler::Probe {
 public:
  UnableProbe(TypeSet types, std::string reason) : types_(types), reason_(std::move(reason)) {}

  void on_process(const sampler::ProcessInfo& process) override {
    if (!process.executable) return;
    native_.erase(process.key.pid);
    if (!process.executable->is_go && native_.size() < max_processes) {
      native_.emplace(process.key.pid, process.key);
    }
  }

  void close_window(sampler::Turn& turn) override {
    turn.list_processes([this, &turn](const Result<sampler::Turn::Listed>& listed) {
      for (const auto& [pid, key] : native_) give_gap(turn.sink(), types_, key, reason_);
      if (!listed) return;
      decltype(native_) living;
      for (const wick_thread_record& thread : *listed)
        living.insert(native_.extract(thread.ids.pid));
      native_ = std::move(living);
    });
  }

 private:
  static constexpr size_t max_processes = 16384;

  TypeSet types_;
  std::string reason_;
  std::unordered_map<uint32_t, wick_process_key> native_;  // by pid
};

class MallocProbe : public sampler::Probe {
 public:
  MallocProbe(sampler::ProbeHost& host) : host_(host), types_(host.options().types) {}

  Result<> load() {
    Uprobes uprobes = TRY(Uprobes::create(host_.broker()));
    object_ = TRY(host_.open_object<heap_bpf>());
    heap_bpf& object = **object_;
    const auto& each = object.progs;
    const std::array<bpf_program*, role_count> by_role = {
        each.wick_free,     each.wick_exit,          each.wick_return, each.wick_tail_call,
        each.wick_realloc,  each.wick_realloc_array, each.wick_malloc, each.wick_calloc,
        each.wick_memalign, each.wick_posix_memalign};
    for (bpf_program* program : by_role) uprobes.prepare(program);
    const bool follows_blocks = types_.has(ProfileType::InUse);
    object.rodata->follows_blocks = follows_blocks ? 1 : 0;
    if (!follows_blocks) bpf_map__set_max_entries(object.maps.blocks, 1);
    TRY(host_.load_object(object, this));

    Attacher::Programs programs{};
    std::ranges::transform(by_role, programs.begin(), bpf_program__fd);
    for (const Role role : {Role::Free, Role::Exit}) {
      if (!follows_blocks) programs.at(static_cast<size_t>(role)) = -1;
    }
    tracees_.emplace(
        std::make_unique<Attacher>(std::move(uprobes), programs, host_.stores().reader));
    ledger_.emplace(
        host_, Ledger::Maps{bpf_map__fd(object.maps.blocks), bpf_map__fd(object.maps.allocated)});
    object.bss->sampling_bytes = ledger_->sampling_bytes();
    return {};
  }

  Result<> start(sampler::Turn& turn) override {
    if (heap_bpf__attach(object_->get()) != 0) return fail_errno("cannot follow fork and exec");
    take_census(turn);
    turn.then([this, &turn] {
      next_update_ = tracees_->update(turn.sink());
      const sampler::Options& options = host_.options();
      if (!options.command_path.empty())
        tracees_->anticipate(options.pids.at(0), options.command_path);
    });
    return {};
  }

  void on_wake(sampler::Turn& turn) override {
    if (steady_now() >= next_census_) take_census(turn);
    if (steady_now() >= next_round_) turn.after_catching_up([this, &turn] { settle(turn.sink()); });
    turn.then([this, &turn] { next_update_ = tracees_->update(turn.sink()); });
  }

  SteadyTime next_wake() const override {
    return std::min({next_update_, next_census_, next_round_});
  }

  void stop(sampler::Turn& turn) override {
    heap_bpf__detach(object_->get());
    turn.after_catching_up([this, &turn] {
      // Before the probes go, since blocks that are freed after that would look live.
      settle(turn.sink());
      tracees_->detach_all();
      is_stopped_ = true;
    });
  }

  void close_window(sampler::Turn& turn) override {
    if (is_stopped_) return give_levels_and_gaps(turn.sink());
    turn.after_catching_up([this, &turn] {
      settle(turn.sink());
      give_levels_and_gaps(turn.sink());
    });
  }

  void on_process(const sampler::ProcessInfo& process) override { tracees_->on_process(process); }

  void on_stack(const wick_sample_record& record, const sampler::RawSample& sample,
                sampler::Sink& /*sink*/) override {
    ledger_->add_stack(record.tag, sample);
    tracees_->on_sample(record.process, record.runtime_kind > WICK_RUNTIME_UNREADABLE);
    if (!std::exchange(has_warned_, true)) {
      log::warning(
          "following malloc costs several microseconds a call, which can make a program that "
          "allocates a lot many times slower");
    }
  }

  void on_record(const wick_header& header, sampler::Sink& /*sink*/) override {
    const auto& record = reinterpret_cast<const wick_heap_record&>(header);
    if (record.has_new_leader != 0) tracees_->on_new_leader(record.pid);
    if (header.type == WICK_RECORD_FORK) {
      next_census_ =
          std::min(next_census_, std::max(steady_now() + fork_grace, census_budget_.ready_at()));
    }
  }

 private:
  // How long a process may take to load its libraries before their absence is a gap.
  static constexpr Duration settling_time = 500ms;

  void take_census(sampler::Turn& turn) {
    next_census_ = SteadyTime::max();
    turn.list_processes([this, began = steady_now()](const Result<sampler::Turn::Listed>& listed) {
      if (listed) tracees_->on_census(*listed, began);
      census_budget_.charge(began, std::min(steady_now() - began, most_charged_per_census));
      next_census_ = std::min(next_census_, census_budget_.ready_at() + between_rounds);
    });
  }

  void give_levels_and_gaps(sampler::Sink& sink) {
    for (const auto& [pid, tracee] : tracees_->all()) {
      if (tracee.ended || is_stopped_ || steady_now() - tracee.since > settling_time) {
        report_gap(sink, tracee);
      }
    }
    if (!types_.has(ProfileType::InUse)) return;
    ledger_->give_live(sink, [this](const wick_process_key& process) {
      const Tracees::Tracee* tracee = tracees_->find(process);
      return tracee != nullptr && (!tracee->ended || is_stopped_) && !tracee->has_runtime &&
             tracee->censuses_without_leader < 2;
    });
  }

  void settle(sampler::Sink& sink) {
    tracees_->notice_exits();
    const SteadyTime oldest = steady_now() - final_grace;
    for (const auto& [pid, tracee] : tracees_->all()) {
      if (tracee.ended && *tracee.ended < oldest) report_gap(sink, tracee);
    }
    tracees_->forget_ended(oldest);
    ledger_->settle(
        sink, [this](const auto& process) { return tracees_->find(process) != nullptr; },
        [this](const auto& process) {
          const Tracees::Tracee* tracee = tracees_->find(process);
          return types_.has(ProfileType::Alloc) && (tracee == nullptr || !tracee->has_runtime);
        });
    (*object_)->bss->sampling_bytes = ledger_->sampling_bytes();
    next_round_ = steady_now() + between_rounds;
  }

  void report_gap(sampler::Sink& sink, const Tracees::Tracee& tracee) {
    if (tracee.is_go) return;
    wick_heap heap{};
    bpf_map_lookup_elem(bpf_map__fd((*object_)->maps.heaps), &tracee.key, &heap);
    std::string_view reason = tracee.problem;
    if (reason.empty() && heap.missed >= 8 && heap.missed > heap.samples / 20) {
      reason =
          "over 5% of its allocations are left out, because Wick did not see them return or had "
          "no room for them";
    }
    if (tracee.has_runtime) {
      reason = "its language runtime manages its own heap. Use memory-growth";
    }
    if (!reason.empty()) give_gap(sink, types_, tracee.key, reason);
  }

  sampler::ProbeHost& host_;
  TypeSet types_;
  std::optional<sampler::BpfObject<heap_bpf>> object_;
  std::optional<Tracees> tracees_;
  std::optional<Ledger> ledger_;
  SteadyTime next_round_;
  SteadyTime next_census_;
  SteadyTime next_update_;
  Budget census_budget_{50};
  bool is_stopped_ = false;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<sampler::Probe> make_malloc_probe(sampler::ProbeHost& host) {
  const sampler::Options& options = host.options();
  std::string reason =
      "probes on malloc slow a program down, so they need a scope. Give --pid, --cgroup or a "
      "command, or use memory-growth";
  if (options.has_scope()) {
    auto probe = std::make_unique<MallocProbe>(host);
    const auto loaded = probe->load();
    if (loaded) return probe;
    reason = loaded.error().message;
  }
  return std::make_unique<UnableProbe>(options.types, std::move(reason));
}

}  // namespace wick::heap
