#include "events/probe.hpp"

#include <bpf/libbpf.h>

#include <csignal>
#include <cstring>

#include "base/log.hpp"
#include "profile/sample_labels.hpp"

// After abi.h, whose types it names.
#include "endings.skel.h"

namespace wick::events {
namespace {

using sampler::RawSample;
using sampler::Sink;

constexpr size_t max_dying = 256;

std::string_view signal_name(uint64_t signal) {
  constexpr auto names = std::to_array<std::string_view>(
      {"SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE", "", "", "SIGSEGV"});
  return signal - SIGILL < names.size() ? names.at(signal - SIGILL) : "SIGSYS";
}

class EventProbe : public sampler::Probe {
 public:
  explicit EventProbe(sampler::ProbeHost& host) : host_(host) {}

  Result<> load() {
    auto object = TRY(host_.open_object<endings_bpf>());
    TRY(host_.load_object(*object, this));
    object_ = std::move(object);
    return {};
  }

  Result<> start(sampler::Turn& /*turn*/) override {
    if (object_ && endings_bpf__attach(object_->get()) != 0)
      log::warning(
          "crashes and OOM kills are not recorded: the tracepoint signal_deliver is missing");
    follow_program();
    return {};
  }

  void on_wake(sampler::Turn& /*turn*/) override { follow_program(); }

  void close_window(sampler::Turn& turn) override {
    for (auto& [process, kill] : std::exchange(dying_, {})) {
      RawSample sample = kill.stack->sample();
      const std::string limit = std::to_string(kill.limit);
      sample.type = ProfileType::OomKills;
      sample.time = kill.time;
      sample.tid = sample.process.pid;
      if (kill.limit != 0) sample.label = {limit_label, limit};
      turn.sink().on_sample(sample);
      ended_.insert(process, true);
    }
  }

  void stop(sampler::Turn& /*turn*/) override {
    if (object_) endings_bpf__detach(object_->get());
    victims_.reset();
  }

  // Several of a process's threads may each tell of its end.
  void on_stack(const wick_sample_record& record, const RawSample& stack, Sink& sink) override {
    if (ended_.find(record.process) != nullptr) return;
    if (record.tag == WICK_OUT_OF_MEMORY) {
      if (dying_.size() >= max_dying || (stack.user.empty() && dying_.contains(record.process)))
        return;
      dying_[record.process] = {host_.stores().held.hold(stack), stack.time, record.value};
      return;
    }
    RawSample sample = stack;
    sample.type = ProfileType::Crashes;
    sample.label = {signal_label, signal_name(record.tag)};
    sample.tid = sample.process.pid;
    sink.on_sample(sample);
    ended_.insert(record.process, true);
  }

  void on_quota(const wick_quota_record& record, Sink& sink) override {
    const uint64_t* known = throttled_ns_.find(record.group);
    const uint64_t before = known != nullptr ? *known : record.throttled_ns;
    throttled_ns_.insert(record.group, std::max<uint64_t>(before, record.throttled_ns));
    if (record.throttled_ns <= before || record.period_ns == 0) return;
    const std::string cores = fmt::format(
        "{:.4g}", static_cast<double>(record.quota_ns) / static_cast<double>(record.period_ns));
    sink.on_sample({.process = record.process,
                    .process_name = {record.name, strnlen(record.name, sizeof record.name)},
                    .type = ProfileType::Throttled,
                    .value = static_cast<int64_t>(record.throttled_ns - before),
                    .time = sampler::SampleTime(Duration(record.boot_ns)),
                    .label = {limit_label, cores}});
  }

 private:
  struct Kill {
    std::shared_ptr<sampler::HeldStack> stack;
    std::optional<sampler::SampleTime> time;
    uint64_t limit = 0;
  };

  // It is loaded again for each new runtime, and only its first tracepoint moves by itself.
  void follow_program() {
    if (!object_ || (*object_)->links.wick_ending == nullptr) return;
    const bpf_program* current = (*object_)->progs.wick_ending;
    if (std::exchange(program_, current) != current)
      victims_.reset(bpf_program__attach_raw_tracepoint(current, "mark_victim"));
  }

  sampler::ProbeHost& host_;
  std::optional<sampler::BpfObject<endings_bpf>> object_;
  const bpf_program* program_ = nullptr;
  std::unique_ptr<bpf_link, int (*)(bpf_link*)> victims_{nullptr, bpf_link__destroy};
  std::unordered_map<wick_process_key, Kill, BytesHash> dying_;
  Lru<wick_process_key, bool, BytesHash> ended_{max_dying};
  Lru<uint64_t, uint64_t> throttled_ns_{4096};  // by cgroup
};

}  // namespace

std::unique_ptr<sampler::Probe> make_probe(sampler::ProbeHost& host) {
  auto probe = std::make_unique<EventProbe>(host);
  if (const auto loaded = probe->load(); !loaded)
    log::warning("crashes and OOM kills are not recorded: {}", loaded.error().message);
  return probe;
}

}  // namespace wick::events
