#include "sampler/context_store.hpp"

#include <bpf/bpf.h>

#include <bit>

#include "base/log.hpp"
#include "base/text.hpp"
#include "process/family.hpp"

namespace wick::sampler {
namespace {

using namespace std::chrono_literals;
using runtime::context::Published;

constexpr size_t max_processes = 4096;
// A script that ends sooner is not worth a look.
constexpr Duration least_age = 500ms;
// An SDK that is still loading looks like one that cannot be read.
constexpr Duration longest_loading = 1s;
constexpr Duration name_lifetime = 1min;

Duration age_of(const wick_process_key& key) {
  return steady_now() - SteadyTime(Duration(key.start_ns));
}

// OpenTelemetry's record of the process, which a publisher of threads' records also makes.
bool has_process_context(uint32_t pid) {
  return read_file(fmt::format("/proc/{}/maps", pid), 1 << 20).value_or("").find("OTEL_CTX") !=
         std::string::npos;
}

}  // namespace

ContextStore::Entry& ContextStore::use(const wick_process_key& key) {
  if (entries_.size() >= max_processes && !entries_.contains(key)) {
    std::erase_if(entries_,
                  [](const auto& each) { return each.second.layout.kind == WICK_CONTEXT_NONE; });
  }
  Entry& entry = entries_[key];
  entry.last_used = steady_now();
  return entry;
}

void ContextStore::on_process(const ProcessInfo& process) {
  const Published published = process.executable ? process.executable->published : Published();
  if (!options_.sample_labels || published.kind == Published::None) return;
  Entry& entry = use(process.key);
  entry.has_publisher = published.is_in_library();
  if (entry.layout.kind == WICK_CONTEXT_NONE && !entry.has_publisher)
    publish(process.key, entry, runtime::context::layout_of(published));
}

const wick_context_layout* ContextStore::layout_of(const wick_process_key& key) {
  const auto found = entries_.find(key);
  return found != entries_.end() && found->second.layout.kind != WICK_CONTEXT_NONE
             ? &found->second.layout
             : nullptr;
}

void ContextStore::publish(const wick_process_key& key, Entry& entry,
                           const Result<wick_context_layout>& layout) {
  if (!layout) {
    if (layout.error().kind != ErrorKind::Unavailable)
      report(key.pid, entry, layout.error().message);
  } else if (bpf_map_update_elem(layouts_map_, &key, &*layout, BPF_ANY) == 0) {
    entry.layout = *layout;
    entry.problem.clear();
  }
}

void ContextStore::report(uint32_t pid, Entry& entry, const std::string& problem) {
  entry.problem = printable(problem);
  if (logged_.find(problem) != nullptr) return;
  logged_.insert(problem, true);
  log::warning("process {} gets no labels from its context: {}", pid, entry.problem);
}

void ContextStore::look_for_spans(const RawSample& sample, Entry& entry, const wick_thread& thread,
                                  runtime::Instance& instance) {
  const SteadyTime began = entry.last_used;
  const Duration age = age_of(sample.process);
  if (began < entry.next_look || (age < least_age && !options_.is_recording)) return;
  const runtime::SpanSearch search = instance.find_spans(thread);
  const SteadyTime now = steady_now();
  // Most programs load their SDK as they start.
  const Duration pause = search.is_starting || options_.is_recording
                             ? std::min<Duration>(age / 64, 1s)
                             : std::min<Duration>(age / 4, 1min);
  entry.next_look =
      now + std::max<Duration>(
                {search.is_starting && search.problem.empty() && entry.samples < 64 ? 0s : pause,
                 10ms, 4 * (now - began)});
  if (search.layout) return publish(sample.process, entry, *search.layout);
  if (search.problem.empty()) return;
  if (!entry.troubled_since) entry.troubled_since = now;
  if (search.is_starting && now < *entry.troubled_since + longest_loading) return;
  report(sample.process.pid, entry, search.problem);
  entry.next_look = now + 1min;
}

void ContextStore::search_libraries(const RawSample& sample, Entry& entry) {
  if (!entry.has_publisher && files_.has_publisher(sample.user)) {
    entry.has_publisher = true;
    entry.next_search = 0;
  }
  if (entry.samples < entry.next_search) return;
  entry.next_search = 8 * entry.samples;
  const uint32_t pid = sample.process.pid;
  entry.has_publisher = entry.has_publisher || has_process_context(pid);
  if (!entry.has_publisher) return;
  for (const process::CodeMapping& mapping :
       process::read_code_mappings(pid).value_or(std::vector<process::CodeMapping>())) {
    const FileUser user{{pid, pid}, mapping.link};
    const auto file =
        mapping.path.starts_with('/') ? describe_file(user, mapping.path) : std::nullopt;
    if (!file) continue;
    files_.announce(*file, mapping.path);
    const auto [published, readiness] = files_.published(*file, user);
    if (readiness == Readiness::Waiting) entry.next_search = entry.samples + 2;
    if (!published.is_in_library()) continue;
    const auto memory = runtime::Memory::open(pid, &reader_);
    if (memory)
      publish(sample.process, entry,
              runtime::context::layout_of(published, *memory, mapping.start - mapping.file_offset));
    return;
  }
}

void ContextStore::look_at(const RawSample& sample, const wick_thread& thread,
                           runtime::Instance* instance) {
  if (sample.user.empty()) return;
  Entry& entry = use(sample.process);
  ++entry.samples;
  if (entry.layout.kind == WICK_CONTEXT_NONE && instance != nullptr)
    look_for_spans(sample, entry, thread, *instance);
  if (entry.layout.kind == WICK_CONTEXT_NONE) search_libraries(sample, entry);
}

const std::string& ContextStore::name_of(const RawSample& sample, const Sighting& seen,
                                         runtime::Instance* instance) {
  const std::array<uint64_t, 2> key = {sample.process.start_ns, sample.tid};
  const SteadyTime now = steady_now();
  ThreadName* known = names_.find(key);
  const bool is_same = known != nullptr && known->in_kernel == seen.thread_name;
  if (is_same && (now < known->good_until || seen.thread.pthread == 0)) return known->shown;
  const bool has_whole_name =
      seen.thread_name != sample.process_name && seen.thread_name.size() < WICK_NAME_BYTES - 1;
  std::string name;
  if (instance != nullptr && seen.thread.pthread != 0)
    name = instance->thread_name({seen.thread, sample.tid == sample.process.pid, has_whole_name});
  // A thread that has ended keeps the name that it had. One that is starting has none yet.
  const SteadyTime good_until = now + (is_same || !name.empty() ? name_lifetime : 50ms);
  if (is_same && name.empty()) {
    known->good_until = good_until;
    return known->shown;
  }
  return names_
      .insert(key, {std::string(seen.thread_name),
                    runtime::context::fold_thread_name(name.empty() ? seen.thread_name : name,
                                                       sample.process_name),
                    good_until})
      .shown;
}

// Express's route grows router by router, and is whole only in a handler.
void ContextStore::doubt_route(Entry& entry) {
  const std::string_view span = context_.span_name;
  entry.has_handler_spans |= span.starts_with("request handler");
  const bool is_root = context_.ids.span == context_.ids.root;
  if (!entry.has_handler_spans ||
      !(is_root || span.starts_with("middleware - ") || span.starts_with("router - ")))
    return;
  context_.endpoint.clear();
  if (is_root) context_.span_name.clear();
}

// Where a span does not lead to its root, an earlier sample in it or in its parent may have.
void ContextStore::share_endpoint(const wick_process_key& key) {
  const auto key_of = [&](const SpanId& id) {
    return std::array{uint64_t{key.start_ns}, std::bit_cast<uint64_t>(id)};
  };
  ancestors_.insert(ancestors_.end(), {context_.ids.span, context_.ids.root});
  for (auto id = ancestors_.begin(); id != ancestors_.end() && context_.endpoint.empty(); ++id) {
    if (const Endpoint* known = endpoints_.find(key_of(*id))) {
      context_.endpoint = known->name;
      context_.ids.root = known->root;
    }
  }
  if (context_.endpoint.empty() || context_.ids.root == SpanId()) return;
  for (const SpanId& id : {context_.ids.span, context_.ids.root})
    endpoints_.insert(key_of(id), {context_.endpoint, context_.ids.root});
}

const ContextStore::Context* ContextStore::context_of(const RawSample& sample, const Sighting& seen,
                                                      runtime::Instance* instance) {
  if (!options_.sample_labels || seen.thread_name.empty()) return nullptr;
  look_at(sample, seen.thread, instance);
  context_.thread = name_of(sample, seen, instance);
  Entry& entry = use(sample.process);
  const bool is_v8 = entry.layout.kind == WICK_CONTEXT_V8;
  const auto is_named = [](uint64_t frame) {
    return frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_NAMED;
  };
  // V8's helper threads enter an isolate too, while it is at other work.
  const bool is_helper = is_v8 && std::ranges::none_of(sample.user, is_named);
  runtime::context::read_notes(seen.notes.first(is_helper ? 0 : seen.notes.size()), context_,
                               ancestors_);
  if (is_v8 && context_.lacks_route) doubt_route(entry);
  if (context_.ids.span != SpanId() && entry.layout.kind >= WICK_CONTEXT_PYTHON)
    share_endpoint(sample.process);
  context_.problem = entry.problem;
  return &context_;
}

void ContextStore::forget_idle(SteadyTime oldest_kept) {
  for (auto& [key, entry] : entries_) {
    if (entry.last_used >= oldest_kept || entry.layout.kind == WICK_CONTEXT_NONE ||
        !process::has_ended(key.pid))
      continue;
    bpf_map_delete_elem(layouts_map_, &key);
    entry.layout = {};
  }
  std::erase_if(entries_, [&](const auto& each) {
    return each.second.last_used < oldest_kept && each.second.layout.kind == WICK_CONTEXT_NONE;
  });
}

}  // namespace wick::sampler
