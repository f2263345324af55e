#include "sampler/sampler.hpp"

#include <bpf/libbpf.h>

#include <cstring>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"

namespace wick::sampler {
namespace {

constexpr Duration longest_drain = std::chrono::milliseconds(200);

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

// The records of one origin are not interleaved with each other.
uint32_t origin_of(const wick_header& header) {
  return uint32_t{header.source} << 16 | header.cpu;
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

Sampler::Sampler(Program program, const Options& options)
    : program_(std::move(program)),
      options_(options),
      tables_(program_.maps(), options.memory_limit / 8),
      files_(program_.maps(), tables_),
      runtimes_(program_.maps().process_runtimes, files_),
      held_(files_, runtimes_.names()),
      ring_(nullptr, ring_buffer__free) {}

Result<std::unique_ptr<Sampler>> Sampler::create(const Options& options) {
  Program program = TRY(Program::load(options));
  const Maps maps = program.maps();
  std::unique_ptr<Sampler> sampler(new Sampler(std::move(program), options));
  sampler->ring_.reset(ring_buffer__new(maps.records, on_record, sampler.get(), nullptr));
  if (!sampler->ring_) return fail_errno("cannot open the ring buffer");
  if (const auto added = sampler->tables_.add_segment(); !added) {
    return load_failure(added.error().system_code);
  }
  if (!options.pids.empty()) sampler->scope_ = TRY(ProcessScope::seed(maps, options.pids));
  return sampler;
}

std::shared_ptr<const bpf_object_open_opts> Sampler::open_options() const {
  return std::make_shared<bpf_object_open_opts>(Program::open_options(options_));
}

bool Sampler::drain(Sink& sink) {
  sink_ = &sink;
  drain_deadline_ = steady_now() + longest_drain;
  return ring_buffer__consume(ring_.get()) >= 0;
}

SteadyTime Sampler::next_drain() const {
  const SteadyTime now = steady_now();
  const Duration lull(WICK_RUNTIME_LULL_NS);
  return now < last_runtime_sample_ + lull ? now + lull : SteadyTime::max();
}

int Sampler::on_record(void* sampler, void* record, size_t /*size*/) noexcept {
  auto* self = static_cast<Sampler*>(sampler);
  try {
    self->handle(record);
  } catch (const std::exception& error) {
    log::error("a sample was dropped: {}", error.what());
  }
  return steady_now() < self->drain_deadline_ ? 0 : -EAGAIN;
}

void Sampler::handle(const void* record) {
  const auto& header = *static_cast<const wick_header*>(record);
  const auto late = late_walks_.find(origin_of(header));
  if (header.type == WICK_RECORD_SAMPLE) {
    handle_sample(*static_cast<const wick_sample_record*>(record));
  } else if (header.type == WICK_RECORD_PROCESS) {
    handle_process(*static_cast<const wick_process_record*>(record));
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

void Sampler::handle_process(const wick_process_record& record) {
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
    process.executable = files_.executable(record.executable, record.ids);
    process.hosted = runtimes_.program_of(record.process, record.ids, record.executable);
  }
  sink_->on_process(process);
  for (Probe* probe : listeners_) probe->on_process(process);
}

void Sampler::handle_sample(const wick_sample_record& record) {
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
  auto late = late_walks_.extract(origin_of(record.header));
  if (late && late.mapped().continues(record)) {
    frames.assign(sample.user.begin(), sample.user.end());
    sample.status = late.mapped().finish(record.process, frames);
    sample.user = frames;
    ++late_samples_;
  }

  RuntimeStore::Entry* hosted = runtimes_.find(record.process);
  // The kernel may have adopted a runtime by itself.
  if (record.runtime_kind > WICK_RUNTIME_UNREADABLE && (hosted == nullptr || !hosted->instance)) {
    hosted = &runtimes_.inspect(record.process, {record.process.pid, record.tid}, true);
  }
  if (hosted != nullptr || record.runtime_kind != WICK_RUNTIME_UNKNOWN) {
    last_runtime_sample_ = steady_now();
  }
  if (hosted != nullptr) {
    const runtime::Stack stack{sample.user, user.last(record.chain_words),
                               static_cast<wick_walk_status>(record.chain_status)};
    name_frames(*hosted, stack, sample, frames, *sink_);
  }
  if (Probe* owner = owners_.at(record.header.source))
    return owner->on_stack(record, sample, *sink_);
  sink_->on_sample(sample);
  for (Probe* probe : listeners_) probe->on_cpu_sample(record, sample);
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
  if (sample.status == WICK_WALK_MORE) sample.status = walker.walk(start, frames, chain);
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
