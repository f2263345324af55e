#include "agent/collector.hpp"

#include "base/log.hpp"
#include "profile/runtimes.hpp"

namespace wick::agent {
namespace {

using discovery::Decision;

constexpr size_t series_bytes = 512;
constexpr size_t named_frame_bytes = 128;
constexpr size_t max_gaps = 256;
constexpr int64_t start_up_bytes = 4 << 20;
constexpr Duration latest_timing = std::chrono::milliseconds(UINT32_MAX);
constexpr Duration between_sweeps = std::chrono::minutes(1);

void add_gap(RawWindow& window, const Process& process, ProfileType type, std::string_view reason) {
  if (window.gaps.size() >= max_gaps) return;
  window.gaps.insert({process.identity->labels.at("service_name"), type, std::string(reason)});
}

// Every program touches some memory as it starts. One that took no more than that and has ended,
// as a script's helpers do, has given it back.
void drop_start_ups(RawWindow& window) {
  const auto is_growth = [](const auto& each) {
    return each.first.type == ProfileType::MemoryGrowth;
  };
  std::map<const StackCounts*, int64_t> small;  // with the bytes that its processes may yet take
  for (const auto& [labels, counts] : window.series) {
    for (const auto& each : counts) {
      if (is_growth(each)) small[&counts] -= each.second.value;
    }
  }
  std::map<uint32_t, const StackCounts*> latest;  // a process may have gone on as another program
  for (const auto& [counts, pid] : window.pids) {
    latest[pid] = counts;
    if (small.contains(counts)) small[counts] += start_up_bytes;
  }
  for (const auto& [pid, counts] : latest) {
    if (small.contains(counts) && !is_gone(pid)) small.erase(counts);
  }
  for (auto& [labels, counts] : window.series) {
    if (small.contains(&counts) && small[&counts] >= 0) std::erase_if(counts, is_growth);
  }
}

}  // namespace

Collector::Collector(const sampler::Options& options, sampler::FileStore& files,
                     const runtime::NamePool& names, Labeller labeller, Duration interval)
    : options_(options),
      files_(files),
      names_(names),
      processes_(std::move(labeller)),
      windows_(interval, !options.is_recording) {}

void Collector::on_process(const sampler::ProcessInfo& process) {
  processes_.describe(process);
}

void Collector::on_runtime(const wick_process_key& key, const sampler::HostedProgram& hosted) {
  processes_.add_runtime(key, hosted);
}

void Collector::on_sample(const sampler::RawSample& sample) {
  const SampleTime time = sample.time ? *sample.time : SampleClock::now();
  if (sample.time) newest_sample_ = std::max(newest_sample_, time);
  if (!sample.time) windows_.note_awake(time);
  if (sample.value <= 0 || !windows_.has_begun()) return;
  const std::shared_ptr<Process>& process = processes_.of(sample);
  if (process->is(Decision::Excluded)) return;
  const auto add = [&](HeldWindow& window, int64_t value) {
    if (value > 0) count_all(window, process, sample, value);
  };

  if (sample.waited > Duration::zero())
    return windows_.spread(time, sample.waited, sample.value, add);
  if (sample.time) {
    if (!windows_.counts(time)) return;
    if (HeldWindow* window = windows_.at(time)) return add(*window, sample.value);
    lost_samples_ += sample.type == ProfileType::Cpu ? 1 : 0;
    return;
  }
  if (windows_.was_paused()) return;
  if (facts_of(sample.type).is_level) {
    return windows_.for_each_closing([&](HeldWindow& window) { add(window, sample.value); });
  }
  const SampleTime until = windows_.early_end().value_or(time);
  windows_.spread(until, until - windows_.open().start, sample.value, add);
}

// Probes harm a process, so none goes into a container that may yet turn out to be excluded.
bool Collector::excludes(const wick_process_key& key) {
  const auto* found = processes_.find(key);
  if (found == nullptr) return false;
  Process& process = **found;
  const auto awaits_name = [&] {
    return process.is(Decision::Undecided) && !process.identity->place->is_settled;
  };
  if (awaits_name()) processes_.settle(process);
  return process.is(Decision::Excluded) || awaits_name();
}

void Collector::on_gap(const wick_process_key& key, ProfileType type, std::string_view reason) {
  const auto* process = processes_.find(key);
  if (process == nullptr || !windows_.has_begun() || !options_.types.has(type)) return;
  HeldWindow& window = windows_.open();
  if ((*process)->is(Decision::Kept)) add_gap(window.raw, **process, type, reason);
  if ((*process)->is(Decision::Undecided) &&
      window.withheld[*process].gaps.emplace(type, reason).second) {
    grow(window, series_bytes);
  }
}

void Collector::count_all(HeldWindow& window, const std::shared_ptr<Process>& process,
                          const sampler::RawSample& sample, int64_t value) {
  const bool is_kept = process->is(Decision::Kept);
  if (!is_kept && sample.time) ++process->undecided_samples;
  StackCounts& counts = is_kept ? series_of(window, process) : window.withheld[process].counts;
  stack_.process_name = sample.time ? process->identity->program.process : sample.process_name;
  stack_.runtime = runtime_labelled(process->identity->program.runtime);
  if (is_kept && sample.context != nullptr && !sample.context->problem.empty())
    window.raw.unread_spans[process->identity->labels.at("service_name")] = sample.context->problem;
  stack_.labels = label_limit_.label_set(sample, process->identity->labels, window.raw.frames);
  if (options_.types.has(sample.type) || facts_of(sample.type).is_event)
    count(window, counts, sample, sample.type, value);
  if (!options_.types.has(ProfileType::Wall)) return;
  if (sample.type == ProfileType::OffCpu) count(window, counts, sample, ProfileType::Wall, value);
  if (sample.type == ProfileType::Cpu) {
    count(window, counts, sample, ProfileType::Wall, options_.period_ns());
  }
}

void Collector::count(HeldWindow& window, StackCounts& counts, const sampler::RawSample& sample,
                      ProfileType type, int64_t value) {
  stack_.status = sample.status;
  stack_.type = type;
  stack_.is_wait = waiting_types.has(sample.type) ||
                   (type == ProfileType::Threads && stack_.runtime != FrameKind::Go);
  stack_.held_by = sample.held_by;
  stack_.kernel_frames = sample.kernel.size();
  stack_.words.assign(sample.kernel.begin(), sample.kernel.end());
  stack_.words.insert(stack_.words.end(), sample.user.begin(), sample.user.end());

  if (const size_t depth = detail_.max_depth; stack_.words.size() > depth) {
    stack_.status = WICK_WALK_TRUNCATED;
    stack_.kernel_frames = std::min(stack_.kernel_frames, depth);
    stack_.words.resize(depth);
  }

  const bool is_crowded =
      window.bytes > 2 * detail_.window_bytes || bytes_ > 3 * detail_.window_bytes;
  if (is_crowded && !counts.contains(stack_)) {
    stack_ = {stack_.process_name, WICK_WALK_TRUNCATED, type,
              stack_.is_wait,      stack_.held_by,      stack_.runtime};
  }
  const auto [counted, is_new] = counts.try_emplace(stack_);
  Tally added{value};
  added.weights.add(value, sample.type == ProfileType::Cpu ? value : sample.weight);
  const bool has_moment = sample.time || sample.waited > Duration::zero();
  if (has_moment && !is_crowded && !facts_of(type).is_level)
    added.first_timing = added.last_timing = add_timing(window, sample, value);
  window.raw.add(counted->second, added);
  if (!is_new) return;
  grow(window, sizeof(StackCounts::value_type) + stack_.words.size() * sizeof(uint64_t));
  hold_sources(window, sample.process.pid);
}

uint32_t Collector::add_timing(HeldWindow& window, const sampler::RawSample& sample,
                               int64_t value) {
  using std::chrono::milliseconds;
  RawWindow& raw = window.raw;
  const SampleTime time = sample.time ? *sample.time : SampleClock::now();
  const Duration offset = std::clamp<Duration>(time - window.start, {}, latest_timing);
  const Duration waited = std::min(sample.waited + sample.waited_before, latest_timing);
  RawTiming timing{
      .millisecond = static_cast<uint32_t>(offset / milliseconds(1)),
      .value = value,
      .thread = sample.tid,
      .waited_ms = static_cast<uint32_t>(std::chrono::ceil<milliseconds>(waited).count())};
  if (sample.context != nullptr && sample.context->ids != SpanIds()) {
    if (raw.spans.empty() || raw.spans.back() != sample.context->ids) {
      raw.spans.push_back(sample.context->ids);
      grow(window, sizeof(SpanIds));
    }
    timing.span = static_cast<uint32_t>(raw.spans.size());
  }
  raw.timings.push_back(timing);
  grow(window, sizeof timing);
  return static_cast<uint32_t>(raw.timings.size() - 1);
}

StackCounts& Collector::series_of(HeldWindow& window, const std::shared_ptr<Process>& process) {
  if (process->window != window.number) {
    const auto [series, added] = window.raw.series.try_emplace(process->identity->labels);
    grow(window, added ? series_bytes : 0);
    process->counts = &series->second;
    process->window = window.number;
    window.raw.pids.emplace_back(process->counts, process->pid);
    window.members.push_back({process->identity, process, process->counts});
    grow(window, sizeof window.raw.pids.back() + sizeof(Member));
  }
  return *process->counts;
}

void Collector::hold_sources(HeldWindow& window, uint32_t pid) {
  RawWindow& raw = window.raw;
  uint32_t previous = 0;
  for (const uint64_t frame : stack_.user()) {
    if (kind_of(frame) == WICK_FRAME_NAMED && !raw.named.contains(frame)) {
      if (const auto named = names_.find(frame)) {
        raw.named.emplace(frame, raw.frames.frame(*named));
        grow(window, named_frame_bytes + named->name.size() + named->file.size());
      }
    }
    if (kind_of(frame) != WICK_FRAME_FILE || file_id_of(frame) == previous) continue;
    previous = file_id_of(frame);
    auto& held = raw.files[previous].mapped;
    if (held && held->fd) continue;
    if (auto file = files_.file(previous, pid)) held = std::move(file);
  }
}

void Collector::finish_closing() {
  // Windows are much alike, and the reporter adds about as many frames again.
  const size_t named = windows_.open().raw.named.size();
  // While the labels are still those that the window was taken under.
  windows_.for_each_closing([this](HeldWindow& window) { settle(window); });
  windows_.finish_closing();
  windows_.open().raw.named.reserve(named);
  windows_.open().raw.frames.reserve(2 * named);

  while (bytes_ > 4 * detail_.window_bytes || windows_.size() >= WindowQueue::max_windows) {
    const HeldWindow* newest = windows_.newest_closed();
    if (newest == nullptr) break;
    for (const auto& [labels, counts] : newest->raw.series) lost_samples_ += cpu_samples(counts);
    erase(*newest);
  }
  if (const SteadyTime now = steady_now(); now >= next_sweep_) {
    processes_.forget_ended();
    label_limit_.forget_unused(now);
    next_sweep_ = now + between_sweeps;
  }
}

// Returns whether waiting may decide more.
bool Collector::settle(HeldWindow& window) {
  bool waits = false;
  std::erase_if(window.withheld, [&](const auto& entry) {
    Process& process = *entry.first;
    if (process.is(Decision::Undecided)) waits |= processes_.settle(process);
    if (process.is(Decision::Kept)) {
      StackCounts& counts = series_of(window, entry.first);
      for (const auto& [stack, tally] : entry.second.counts) window.raw.add(counts[stack], tally);
      for (const auto& [type, reason] : entry.second.gaps)
        add_gap(window.raw, process, type, reason);
    }
    return !process.is(Decision::Undecided);
  });
  return waits;
}

std::optional<RawWindow> Collector::take_window(bool may_wait) {
  HeldWindow* window = windows_.oldest_closed();
  if (window == nullptr || (settle(*window) && may_wait)) return std::nullopt;
  for (const auto& [process, withheld] : window->withheld) {
    if (process->has_ended || process->identity->place->is_settled ||
        steady_now() < next_warning_) {
      continue;
    }
    log::warning(
        "a container is left out because its names cannot be read, and a rule might exclude it; "
        "--host-root and --container-dir say where to look");
    next_warning_ = steady_now() + std::chrono::hours(1);
  }
  RawWindow raw = std::move(window->raw);
  raw.duration = window->end - window->start;
  raw.detail = detail_;
  for (auto& [id, file] : raw.files) file.holds_runtime = files_.holds_runtime(id);
  versions_.unify(raw, window->members, SampleClock::now());
  erase(*window);
  if (!options_.is_recording && options_.types.has(ProfileType::MemoryGrowth)) drop_start_ups(raw);
  std::erase_if(raw.series, [](const auto& series) { return series.second.empty(); });
  processes_.labeller().limit_series(raw);
  return raw;
}

void Collector::grow(HeldWindow& window, size_t bytes) {
  window.bytes += bytes;
  bytes_ += bytes;
}

void Collector::erase(const HeldWindow& window) {
  bytes_ -= window.bytes;
  windows_.erase(window);
}

}  // namespace wick::agent
