#include "agent/collector.hpp"

#include <unistd.h>

#include <cerrno>

namespace wick::agent {
namespace {

constexpr size_t series_bytes = 512;
constexpr size_t named_frame_bytes = 128;
constexpr size_t max_gaps = 256;
constexpr Duration between_sweeps = std::chrono::minutes(1);

}  // namespace

Collector::Collector(sampler::Sampler& sampler, Labeller labeller)
    : sampler_(sampler), labeller_(std::move(labeller)), opened_at_(steady_now()) {
  window_.start = wall_now();
}

void Collector::on_process(const sampler::ProcessInfo& process) {
  // A process on its way out has lost what it was labelled by.
  if (!process.executable && processes_.find(process.key) != nullptr) return;
  processes_.insert(process.key, {labeller_.label(process)});
}

void Collector::on_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted) {
  Process* process = processes_.find(key);
  if (process == nullptr) return;
  process->identity = labeller_.with_runtime(process->identity, hosted);
  process->window = 0;
}

void Collector::on_sample(const sampler::RawSample& sample) {
  const sampler::Options& options = sampler_.options();
  if (sample.value <= 0) return;
  if (options.types.has(sample.type)) count(sample, sample.type, sample.value);
  if (!options.types.has(ProfileType::Wall)) return;
  if (sample.type == ProfileType::OffCpu) count(sample, ProfileType::Wall, sample.value);
  if (sample.type == ProfileType::Cpu) count(sample, ProfileType::Wall, options.period_ns());
}

bool Collector::excludes(const wick_process_key& key) {
  const Process* process = processes_.find(key);
  return process != nullptr && process->identity->is_excluded;
}

void Collector::on_gap(const wick_process_key& key, ProfileType type, std::string_view reason) {
  const Process* process = processes_.find(key);
  if (process == nullptr || process->identity->is_excluded) return;
  if (!sampler_.options().types.has(type) || window_.gaps.size() >= max_gaps) return;
  window_.gaps.insert({process->identity->labels.at("service_name"),
                       std::string(facts_of(type).name), std::string(reason)});
}

void Collector::count(const sampler::RawSample& sample, ProfileType type, int64_t value) {
  Process& process = process_of(sample);
  if (process.identity->is_excluded) return;
  stack_.process_name = sample.process_name;
  stack_.status = sample.status;
  stack_.type = type;
  stack_.is_wait = waiting_types.has(sample.type);
  stack_.is_queued = sample.is_queued;
  stack_.kernel_frames = sample.kernel.size();
  stack_.words.assign(sample.kernel.begin(), sample.kernel.end());
  stack_.words.insert(stack_.words.end(), sample.user.begin(), sample.user.end());

  if (const size_t depth = window_.detail.max_depth; stack_.words.size() > depth) {
    stack_.status = WICK_WALK_TRUNCATED;
    stack_.kernel_frames = std::min(stack_.kernel_frames, depth);
    stack_.words.resize(depth);
  }

  StackCounts& counts = series_of(process);
  if (window_bytes_ > 2 * window_.detail.window_bytes && !counts.contains(stack_)) {
    stack_ = {stack_.process_name, WICK_WALK_TRUNCATED, type, stack_.is_wait, stack_.is_queued};
  }
  const auto [counted, is_new] = counts.try_emplace(stack_);
  counted->second += value;
  if (!is_new) return;
  window_bytes_ += sizeof(StackCounts::value_type) + stack_.words.size() * sizeof(uint64_t);
  hold_sources(stack_.user(), sample.files);
}

bool Collector::is_full() const {
  return window_bytes_ > window_.detail.window_bytes;
}

RawWindow Collector::close_window() {
  const SteadyTime now = steady_now();
  RawWindow closed = std::exchange(window_, {.start = wall_now(), .detail = window_.detail});
  closed.duration = now - std::exchange(opened_at_, now);
  labeller_.limit_series(closed);
  // Windows are much alike, and the reporter adds about as many frames again.
  window_.named.reserve(closed.named.size());
  window_.frames.reserve(2 * closed.named.size());
  window_bytes_ = 0;
  if (now >= next_sweep_) {
    forget_ended();
    next_sweep_ = now + between_sweeps;
  }
  ++window_number_;
  return closed;
}

// In two rounds, since a probe may report on a process in the window after its end.
void Collector::forget_ended() {
  processes_.erase_if([this](const wick_process_key& key, Process& process) {
    const bool has_ended = process.window != window_number_ &&
                           getpgid(static_cast<pid_t>(key.pid)) < 0 && errno == ESRCH;
    return std::exchange(process.has_ended, has_ended) && has_ended;
  });
}

Collector::Process& Collector::process_of(const sampler::RawSample& sample) {
  if (Process* known = processes_.find(sample.process)) return *known;
  // Its description found the ring buffer full, and will come again.
  on_process({.key = sample.process, .name = std::string(sample.process_name)});
  return *processes_.find(sample.process);
}

StackCounts& Collector::series_of(Process& process) {
  if (process.window != window_number_) {
    const auto [series, added] = window_.series.try_emplace(process.identity->labels);
    window_bytes_ += added ? series_bytes : 0;
    process.counts = &series->second;
    process.window = window_number_;
  }
  return *process.counts;
}

void Collector::hold_sources(std::span<const uint64_t> frames,
                             std::span<const sampler::HeldFile> files) {
  for (const auto& [id, file] : files) {
    if (auto& held = window_.files[id]; !held) held = file;
  }
  uint32_t previous = 0;
  for (const uint64_t frame : frames) {
    if (kind_of(frame) == WICK_FRAME_NAMED && !window_.named.contains(frame)) {
      if (const auto named = sampler_.names().find(frame)) {
        window_.named.emplace(frame, window_.frames.frame(named->name, named->file, named->line));
        window_bytes_ += named_frame_bytes + named->name.size() + named->file.size();
      }
    }
    if (kind_of(frame) != WICK_FRAME_FILE || file_id_of(frame) == previous) continue;
    previous = file_id_of(frame);
    auto& held = window_.files[previous];
    if (held && held->fd) continue;
    if (auto file = sampler_.files().file(previous)) held = std::move(file);
  }
}

}  // namespace wick::agent
