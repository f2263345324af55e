#include "sampler/sampler.hpp"

#include <bpf/libbpf.h>
#include <sys/epoll.h>

#include <cstring>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"

namespace wick::sampler {
namespace {

constexpr Duration longest_drain = std::chrono::milliseconds(200);
// V8's index of functions alone is up to 7 MiB.
constexpr uint64_t least_parser_bytes = 24 << 20;

sandbox::ParserOptions parser_options(const Options& options) {
  return {{"wick-parser", std::max(options.memory_limit / 4, least_parser_bytes)}};
}

template <size_t Size>
std::string_view text_of(const char (&text)[Size]) {
  return {text, strnlen(text, Size)};
}

// A path that was too long keeps its last components, and has no leading slash.
std::string spell(const wick_path& path) {
  if (path.size == 0) return "/";
  const auto names = split({path.text, std::min<size_t>(path.size, WICK_PATH_BYTES) - 1}, '\0');
  std::string text;
  for (const std::string_view name : std::views::reverse(names)) {
    if (path.is_whole != 0 || !text.empty()) text += '/';
    text += name;
  }
  return text;
}

// What `handle` returns, or true if it throws.
template <typename Handle>
bool dropping_errors(Handle handle) noexcept {
  try {
    return handle();
  } catch (const std::exception& error) {
    log::error("a sample was dropped: {}", error.what());
    return true;
  }
}

// The records of one origin are not interleaved with each other.
uint32_t origin_of(const wick_header& header) {
  return uint32_t{header.source} << 16 | header.cpu;
}

// Go calls it on another stack, from which a late walk cannot find its way back. This also has the
// helpers running before the first sample needs them.
void load_vdso(FileStore& files, sandbox::Queue& jobs) {
  while (files.code_at({.is_vdso = 1}, 0, {}).readiness == Readiness::Waiting) {
    if (!jobs.pump() && !jobs.wait(false)) return;
  }
}

// The path is the last thing on the stack, so nothing else is read with it.
std::string read_started_as(const wick_process_record& record) {
  if (record.started_as_at == 0) return std::string(text_of(record.started_as));
  const auto memory = open_file(fmt::format("/proc/{}/mem", record.ids.tid), 0);
  std::array<uint8_t, sizeof record.started_as> path{};
  if (memory) read_at(memory->get(), record.started_as_at, std::span(path).first(path.size() - 1));
  return reinterpret_cast<const char*>(path.data());
}

}  // namespace

Sampler::Sampler(Program program, const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox,
                 Fd events)
    : program_(std::move(program)),
      options_(options),
      sandbox_(std::move(sandbox)),
      events_(std::move(events)),
      reader_(sandbox_, parser_options(options)),
      jobs_(sandbox_, parser_options(options), events_.get()),
      tables_(program_.maps(), options.memory_limit / 8),
      files_(program_.maps(), tables_, jobs_),
      runtimes_(program_.maps().process_runtimes, files_, reader_),
      backlog_(files_, options.memory_limit / 16,
               std::chrono::seconds(options.is_recording ? 30 : 5)),
      held_(files_, runtimes_.names()),
      ring_(nullptr, ring_buffer__free) {}

Result<std::unique_ptr<Sampler>> Sampler::create(const Options& options) {
  auto sandbox = sandbox::Sandbox::share();
  TRY(sandbox->prepare());
  Program program = TRY(Program::load(options));
  const Maps maps = program.maps();
  Fd events(epoll_create1(EPOLL_CLOEXEC));
  epoll_event readable{.events = EPOLLIN};
  if (!events || epoll_ctl(events.get(), EPOLL_CTL_ADD, maps.records, &readable) != 0) {
    return fail_errno("cannot watch the ring buffer");
  }
  std::unique_ptr<Sampler> sampler(
      new Sampler(std::move(program), options, std::move(sandbox), std::move(events)));
  sampler->ring_.reset(ring_buffer__new(maps.records, on_record, sampler.get(), nullptr));
  if (!sampler->ring_) return fail_errno("cannot open the ring buffer");
  if (const auto added = sampler->tables_.add_segment(); !added) {
    return load_failure(added.error().system_code);
  }
  load_vdso(sampler->files_, sampler->jobs_);
  if (!options.pids.empty()) sampler->scope_ = TRY(ProcessScope::seed(maps, options.pids));
  return sampler;
}

std::shared_ptr<const bpf_object_open_opts> Sampler::open_options() const {
  return std::make_shared<bpf_object_open_opts>(Program::open_options(options_));
}

bool Sampler::drain(Sink& sink) {
  sink_ = &sink;
  drain_deadline_ = steady_now() + longest_drain;
  resume_backlog();
  is_behind_ = ring_buffer__consume(ring_.get()) < 0;
  resume_backlog();
  if (is_stopped_) empty_backlog(options_.is_recording);
  if (orphaned_at_ && !is_behind_ && backlog_.oldest() > *orphaned_at_) {
    files_.close_orphans();
    orphaned_at_.reset();
  }
  return !is_behind_;
}

void Sampler::catch_up(Sink& sink) {
  drain(sink);
  empty_backlog(false);
}

void Sampler::release_files(Sink& sink) {
  if (files_.withdraw_orphans()) {
    program_.forget_mappings();
    // Samples that were taken up to now may still name those files.
    drain(sink);
    orphaned_at_ = steady_now();
    drain(sink);
  }
  runtimes_.close_orphans();
}

Backlog::Deliver Sampler::from_backlog() {
  return [this](Backlog::Record& record, bool may_wait) {
    return dropping_errors([&] { return deliver(record.words.data(), record.late, may_wait); });
  };
}

void Sampler::resume_backlog() {
  jobs_.pump();
  do {
    if (!backlog_.empty()) backlog_.resume(from_backlog());
  } while (jobs_.pump());
}

void Sampler::empty_backlog(bool waits_for_slow_mounts) {
  while (!backlog_.empty()) {
    resume_backlog();
    if (backlog_.empty() || !jobs_.wait(waits_for_slow_mounts)) break;
  }
  backlog_.flush(from_backlog());
}

SteadyTime Sampler::next_drain() const {
  const SteadyTime now = steady_now();
  if (is_behind_) return now;
  const Duration lull(WICK_RUNTIME_LULL_NS);
  const bool has_beat = now < last_runtime_sample_ + lull || !backlog_.empty();
  return std::min(jobs_.deadline(), has_beat ? now + lull : SteadyTime::max());
}

int Sampler::on_record(void* sampler, void* record, size_t size) noexcept {
  auto* self = static_cast<Sampler*>(sampler);
  dropping_errors([&] {
    self->handle(record, size);
    return true;
  });
  return steady_now() < self->drain_deadline_ ? 0 : -EAGAIN;
}

void Sampler::handle(const void* record, size_t size) {
  const auto& header = *static_cast<const wick_header*>(record);
  const auto late = late_walks_.find(origin_of(header));
  if (header.type == WICK_RECORD_SAMPLE) {
    const auto& sample = *static_cast<const wick_sample_record*>(record);
    std::optional<LateWalk> rest;
    if (auto node = late_walks_.extract(origin_of(header));
        node && node.mapped().continues(sample)) {
      rest = std::move(node.mapped());
    }
    deliver_or_keep(sample.process.pid, record, size, std::move(rest));
  } else if (header.type == WICK_RECORD_PROCESS) {
    const auto& process = *static_cast<const wick_process_record*>(record);
    if (process.executable.inode != 0) files_.hold(process.executable, {process.ids, "exe"});
    deliver_or_keep(process.process.pid, record, size, std::nullopt);
  } else if (header.type == WICK_RECORD_FILE) {
    const auto& file = *static_cast<const wick_file_record*>(record);
    files_.announce(file.key, spell(file.path));
  } else if (header.type == WICK_RECORD_LATE_WALK) {
    late_walks_.insert_or_assign(
        origin_of(header),
        LateWalk(*static_cast<const wick_late_walk_record*>(record), files_, runtimes_));
  } else if (header.type == WICK_RECORD_LATE_MAPPING && late != late_walks_.end()) {
    late->second.add(static_cast<const wick_late_mapping_record*>(record)->mapping);
  } else if (header.type == WICK_RECORD_LATE_PAGE && late != late_walks_.end()) {
    const auto& page = *static_cast<const wick_late_page_record*>(record);
    late->second.add_page(page.address, {page.bytes, page.size});
  } else if (header.type >= WICK_RECORD_PROBE) {
    owners_.at(header.source)->on_record(header, *sink_);
  }
}

void Sampler::deliver_or_keep(uint32_t pid, const void* record, size_t size,
                              std::optional<LateWalk> late) {
  const bool is_next = !backlog_.holds(pid) || may_overtake(record, late.has_value());
  if (is_next && deliver(record, late, true)) return;
  if (late) late->hold_files();
  Backlog::Record kept{std::vector<uint64_t>((size + 7) / 8), std::move(late)};
  std::memcpy(kept.words.data(), record, size);
  backlog_.add(pid, std::move(kept));
  resume_backlog();
}

// A runtime's frames are read from memory that it soon reuses. Other late walks keep their turn, so
// that one large program has only one table in the making.
bool Sampler::may_overtake(const void* record, bool is_late) {
  const auto& header = *static_cast<const wick_header*>(record);
  if (header.type != WICK_RECORD_SAMPLE || header.source != 0) return false;
  const wick_process_key& process = static_cast<const wick_sample_record*>(record)->process;
  const RuntimeStore::Entry* hosted = runtimes_.find(process);
  return !backlog_.holds_description(process.pid) &&
         (!is_late || (hosted != nullptr && hosted->instance));
}

bool Sampler::deliver(const void* record, std::optional<LateWalk>& late, bool may_wait) {
  return static_cast<const wick_header*>(record)->type == WICK_RECORD_PROCESS
             ? deliver_process(*static_cast<const wick_process_record*>(record), may_wait)
             : deliver_sample(*static_cast<const wick_sample_record*>(record), late, may_wait);
}

bool Sampler::deliver_process(const wick_process_record& record, bool may_wait) {
  ProcessInfo process{
      .key = record.process,
      .ids = record.ids,
      .is_kernel_thread = record.is_kernel_thread != 0,
      .name = std::string(text_of(record.name)),
      .started_as = read_started_as(record),
      .executable_key = record.executable,
      .unified_cgroup = spell(record.unified_cgroup),
      .systemd_cgroup = spell(record.systemd_cgroup),
  };
  if (record.executable.inode != 0) {
    auto [executable, readiness] = files_.executable(record.executable, record.ids);
    if (may_wait && readiness == Readiness::Waiting) return false;
    process.executable = std::move(executable);
    process.hosted = runtimes_.program_of(record.process, record.ids, record.executable);
  }
  sink_->on_process(process);
  for (Probe* probe : listeners_) probe->on_process(process);
  return true;
}

bool Sampler::deliver_sample(const wick_sample_record& record, std::optional<LateWalk>& late,
                             bool may_wait) {
  const auto* words = reinterpret_cast<const uint64_t*>(&record + 1);
  const std::span<const uint64_t> user(words + record.kernel_frames, record.user_words);
  RawSample sample{
      .process = record.process,
      .process_name = text_of(record.name),
      .status = static_cast<wick_walk_status>(record.status),
      .kernel = {words, record.kernel_frames},
      .user = user.first(record.user_words - record.chain_words),
      .time = SampleTime(Duration(record.boot_ns)),
  };
  std::vector<uint64_t> frames;
  if (late) {
    frames.assign(sample.user.begin(), sample.user.end());
    sample.status = late->finish(record.process, frames);
    if (may_wait && late->is_waiting()) return false;
    sample.user = frames;
  }

  RuntimeStore::Entry* hosted = runtimes_.find(record.process);
  // The kernel may have adopted a runtime by itself.
  if (record.runtime_kind > WICK_RUNTIME_UNREADABLE && (hosted == nullptr || !hosted->instance)) {
    hosted = &runtimes_.inspect(record.process, {record.process.pid, record.tid}, true);
    if (may_wait && hosted->search) return false;
  }
  late_samples_ += late ? 1 : 0;
  if (hosted != nullptr || record.runtime_kind != WICK_RUNTIME_UNKNOWN) {
    last_runtime_sample_ = steady_now();
  }
  if (hosted != nullptr) {
    runtime::Stack stack{sample.user, user.last(record.chain_words),
                         static_cast<wick_walk_status>(record.chain_status)};
    if (late) {
      stack.first_late_word = record.user_words - record.chain_words;
      stack.taken = steady_now() - (SampleClock::now() - SampleTime(Duration(record.boot_ns)));
    }
    name_frames(*hosted, stack, sample, frames, *sink_);
  }
  if (Probe* owner = owners_.at(record.header.source)) {
    owner->on_stack(record, sample, *sink_);
    return true;
  }
  sink_->on_sample(sample);
  for (Probe* probe : listeners_) probe->on_cpu_sample(record, sample);
  return true;
}

std::shared_ptr<HeldStack> Sampler::hold_resting(RestingWalk& walker,
                                                 const wick_thread_record& thread,
                                                 const wick_thread_start& start, Sink& sink) {
  RawSample sample{
      .process = thread.process,
      .process_name = text_of(thread.name),
      .status = static_cast<wick_walk_status>(start.status),
      .kernel = {reinterpret_cast<const uint64_t*>(start.kernel), start.kernel_frames}};
  std::vector<uint64_t> frames;
  walk::Chain chain;
  const SteadyTime deadline = steady_now() + sandbox::Sandbox::longest_silence;
  // It has to be walked while it rests, so this waits for tables, though not for a slow mount.
  for (bool walks = sample.status == WICK_WALK_MORE; walks;) {
    frames.clear();
    chain = {};
    sample.status = walker.walk(start, frames, chain);
    const Ticket awaited = files_.awaited();
    do {
      jobs_.pump();
    } while (walker.is_waiting() && files_.is_pending(awaited) && jobs_.wait(false));
    walks = walker.is_waiting() && !files_.is_pending(awaited) && steady_now() < deadline;
  }
  sample.user = frames;
  if (RuntimeStore::Entry* hosted = runtimes_.find(thread.process)) {
    name_frames(*hosted, {sample.user, chain.words, chain.status}, sample, frames, sink);
  }
  return hold(sample);
}

void Sampler::name_frames(RuntimeStore::Entry& hosted, const runtime::Stack& stack,
                          RawSample& sample, std::vector<uint64_t>& named, Sink& sink) {
  if (std::exchange(hosted.program_is_news, false))
    sink.on_runtime(sample.process, *hosted.program);
  named = runtimes_.name(sample.process, hosted, stack, sample.status);
  sample.user = named;
}

}  // namespace wick::sampler
