#include "sampler/dispatcher.hpp"

#include <cstring>
#include <ranges>

#include "base/log.hpp"
#include "base/text.hpp"

namespace wick::sampler {
namespace {

template <size_t Size>
std::string_view text_of(const char (&text)[Size]) {
  return {text, strnlen(text, Size)};
}

// A path that was too long keeps its last components, and has no leading slash.
std::string format_path(const wick_path& path) {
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

// The path is the last thing on the stack, so nothing else is read with it.
std::string read_started_as(const wick_process_record& record) {
  if (record.started_as_at == 0) return std::string(text_of(record.started_as));
  const auto memory = open_file(fmt::format("/proc/{}/mem", record.ids.tid), 0);
  std::array<uint8_t, sizeof record.started_as> path{};
  if (memory) read_at(memory->get(), record.started_as_at, std::span(path).first(path.size() - 1));
  return reinterpret_cast<const char*>(path.data());
}

}  // namespace

Dispatcher::Dispatcher(const Options& options, Stores& stores, const ProbeHost& probes)
    : stores_(stores),
      probes_(probes),
      backlog_(stores.files, options.memory_limit / 16,
               std::chrono::seconds(options.is_recording ? 30 : 5)) {}

void Dispatcher::dispatch(const void* record, size_t size, Sink& sink) noexcept {
  dropping_errors([&] {
    handle(record, size, sink);
    return true;
  });
}

Backlog::Deliver Dispatcher::from_backlog(Sink& sink) {
  return [this, &sink](Backlog::Record& record, bool may_wait) {
    return dropping_errors(
        [&] { return deliver(record.words.data(), record.late, may_wait, sink); });
  };
}

void Dispatcher::resume_backlog(Sink& sink) {
  stores_.jobs.pump();
  do {
    if (!backlog_.empty()) backlog_.resume(from_backlog(sink));
  } while (stores_.jobs.pump());
}

void Dispatcher::empty_backlog(Sink& sink, bool waits_for_slow_mounts) {
  while (!backlog_.empty()) {
    resume_backlog(sink);
    if (backlog_.empty() || !stores_.jobs.wait(waits_for_slow_mounts)) break;
  }
  backlog_.flush(from_backlog(sink));
}

void Dispatcher::handle(const void* record, size_t size, Sink& sink) {
  const auto& header = *static_cast<const wick_header*>(record);
  const auto late = late_walks_.find(origin_of(header));
  if (header.type == WICK_RECORD_SAMPLE) {
    const auto& sample = *static_cast<const wick_sample_record*>(record);
    std::optional<LateWalk> rest;
    if (auto node = late_walks_.extract(origin_of(header));
        node && node.mapped().continues(sample)) {
      rest = std::move(node.mapped());
    }
    deliver_or_keep(sample.process.pid, record, size, std::move(rest), sink);
  } else if (header.type == WICK_RECORD_PROCESS) {
    const auto& process = *static_cast<const wick_process_record*>(record);
    if (process.executable.inode != 0) stores_.files.hold(process.executable, {process.ids, "exe"});
    deliver_or_keep(process.process.pid, record, size, std::nullopt, sink);
  } else if (header.type == WICK_RECORD_FILE) {
    const auto& file = *static_cast<const wick_file_record*>(record);
    stores_.files.announce(file.key, format_path(file.path));
  } else if (header.type == WICK_RECORD_TEXT) {
    const auto& text = *static_cast<const wick_text_record*>(record);
    const size_t length = size - offsetof(wick_text_record, text) - 1;
    stores_.runtimes.texts().add(text.word, {reinterpret_cast<const char*>(text.text), length},
                                 text.period);
  } else if (header.type == WICK_RECORD_LATE_WALK) {
    late_walks_.insert_or_assign(origin_of(header),
                                 LateWalk(*static_cast<const wick_late_walk_record*>(record),
                                          stores_.files, stores_.runtimes));
  } else if (header.type == WICK_RECORD_LATE_MAPPING && late != late_walks_.end()) {
    late->second.add(static_cast<const wick_late_mapping_record*>(record)->mapping);
  } else if (header.type == WICK_RECORD_LATE_PAGE && late != late_walks_.end()) {
    const auto& page = *static_cast<const wick_late_page_record*>(record);
    late->second.add_page(page.address, {page.bytes, page.size});
  } else if (header.type == WICK_RECORD_QUOTA) {
    for (Probe* probe : probes_.listeners())
      probe->on_quota(*static_cast<const wick_quota_record*>(record), sink);
  } else if (header.type >= WICK_RECORD_PROBE) {
    probes_.owner_of(header)->on_record(header, sink);
  }
}

void Dispatcher::deliver_or_keep(uint32_t pid, const void* record, size_t size,
                                 std::optional<LateWalk> late, Sink& sink) {
  const bool is_next = !backlog_.holds(pid) || may_overtake(record, late.has_value());
  if (is_next && deliver(record, late, true, sink)) return;
  if (late) late->hold_files();
  Backlog::Record kept{std::vector<uint64_t>((size + 7) / 8), std::move(late)};
  std::memcpy(kept.words.data(), record, size);
  backlog_.add(pid, std::move(kept));
  resume_backlog(sink);
}

// A runtime's frames are read from memory that it soon reuses. Other late walks keep their turn, so
// that one large program has only one table in the making.
bool Dispatcher::may_overtake(const void* record, bool is_late) {
  const auto& header = *static_cast<const wick_header*>(record);
  if (header.type != WICK_RECORD_SAMPLE || header.source != 0) return false;
  const wick_process_key& process = static_cast<const wick_sample_record*>(record)->process;
  const RuntimeStore::Entry* hosted = stores_.runtimes.find(process);
  return !backlog_.holds_description(process.pid) &&
         (!is_late || (hosted != nullptr && hosted->instance));
}

bool Dispatcher::deliver(const void* record, std::optional<LateWalk>& late, bool may_wait,
                         Sink& sink) {
  return static_cast<const wick_header*>(record)->type == WICK_RECORD_PROCESS
             ? deliver_process(*static_cast<const wick_process_record*>(record), may_wait, sink)
             : deliver_sample(*static_cast<const wick_sample_record*>(record), late, may_wait,
                              sink);
}

bool Dispatcher::deliver_process(const wick_process_record& record, bool may_wait, Sink& sink) {
  ProcessInfo process{
      .key = record.process,
      .ids = record.ids,
      .is_kernel_thread = record.is_kernel_thread != 0,
      .name = std::string(text_of(record.name)),
      .started_as = read_started_as(record),
      .executable_key = record.executable,
      .unified_cgroup = format_path(record.unified_cgroup),
      .systemd_cgroup = format_path(record.systemd_cgroup),
  };
  if (record.executable.inode != 0) {
    auto [executable, readiness] = stores_.files.executable(record.executable, record.ids);
    if (may_wait && readiness == Readiness::Waiting) return false;
    process.executable = std::move(executable);
    const auto image = stores_.runtimes.image_of(record.process, record.ids, record.executable);
    const auto libraries = process.executable.value_or(Executable()).libraries;
    if (image || libraries != application::OwnLibraries::None ||
        (process.executable && application::is_loader(process.executable->path))) {
      (image ? process.hosted : process.loaded) = stores_.applications.find(
          {image ? image->label() : "", record.ids.pid, record.ids.tid, record.executable.size,
           record.executable.modified_ns, libraries});
    }
  }
  stores_.contexts.on_process(process);
  sink.on_process(process);
  for (Probe* probe : probes_.listeners()) probe->on_process(process);
  return true;
}

bool Dispatcher::deliver_sample(const wick_sample_record& record, std::optional<LateWalk>& late,
                                bool may_wait, Sink& sink) {
  const auto* words = reinterpret_cast<const uint64_t*>(&record + 1);
  const std::span<const uint64_t> user(words + record.kernel_frames, record.user_words);
  RawSample sample{
      .process = record.process,
      .process_name = text_of(record.name),
      .status = static_cast<wick_walk_status>(record.status),
      .kernel = {words, record.kernel_frames},
      .user = user.first(record.user_words - record.chain_words),
      .time = SampleTime(Duration(record.boot_ns)),
      .tid = record.tid,
  };
  sampled_runtimes_ |= uint64_t{1} << record.runtime_kind;
  std::vector<uint64_t> frames;
  if (late) {
    frames.assign(sample.user.begin(), sample.user.end());
    sample.status = late->finish(record.process, frames);
    sampled_runtimes_ |= uint64_t{1} << late->runtime_kind();
    if (may_wait && late->is_waiting()) return false;
    sample.user = frames;
  }

  RuntimeStore::Entry* hosted = stores_.runtimes.find(record.process);
  // The kernel may have adopted a runtime by itself.
  if (record.runtime_kind > WICK_RUNTIME_UNREADABLE && (hosted == nullptr || !hosted->instance)) {
    hosted = &stores_.runtimes.inspect(record.process, {record.process.pid, record.tid}, true);
    if (may_wait && hosted->search) return false;
  }
  late_samples_ += late ? 1 : 0;
  if (hosted != nullptr || record.runtime_kind != WICK_RUNTIME_UNKNOWN) {
    last_runtime_sample_ = steady_now();
  }
  if (hosted != nullptr) {
    runtime::Stack stack{sample.user, user.last(record.chain_words),
                         static_cast<wick_walk_status>(record.chain_status)};
    stack.taken = steady_now() - (SampleClock::now() - *sample.time);
    if (late) stack.first_late_word = record.user_words - record.chain_words;
    stores_.namer.name(*hosted, stack, sample, frames, sink);
  }
  sample.context =
      stores_.contexts.context_of(sample,
                                  {text_of(record.thread_name),
                                   record.thread,
                                   {user.data() + user.size(), record.context_words}},
                                  hosted != nullptr ? hosted->instance.get() : nullptr);
  if (Probe* owner = probes_.owner_of(record.header)) {
    owner->on_stack(record, sample, sink);
    return true;
  }
  sink.on_sample(sample);
  for (Probe* probe : probes_.listeners()) probe->on_cpu_sample(record, sample);
  return true;
}

}  // namespace wick::sampler
