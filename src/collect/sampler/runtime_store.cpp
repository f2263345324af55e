#include "sampler/runtime_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/log.hpp"
#include "process/family.hpp"

namespace wick::sampler {
namespace {

using namespace std::chrono_literals;

constexpr Duration attach_interval = 10ms;
constexpr Duration hindered_search_interval = 1s;
constexpr Duration longest_start = 30s;
// Not worth reading again.
constexpr size_t few_name_bytes = 1 << 20;

uint64_t kind_of(uint64_t word) {
  return word >> WICK_FRAME_KIND_SHIFT;
}

// With no instance to ask, each run of the runtime's frames becomes one placeholder.
void name_blindly(std::span<const uint64_t> words, uint64_t placeholder,
                  std::vector<uint64_t>& frames) {
  for (size_t i = 0; i < words.size(); i += wick_frame_words(words[i])) {
    if (kind_of(words[i]) == WICK_FRAME_HINT) continue;
    if (kind_of(words[i]) != WICK_FRAME_RUNTIME) {
      frames.push_back(words[i]);
    } else if (frames.empty() || frames.back() != placeholder) {
      frames.push_back(placeholder);
    }
  }
}

}  // namespace

RuntimeStore::Entry* RuntimeStore::find(const wick_process_key& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  // One that could not be read is left to expire, and so is tried again.
  if (found->second.layout.kind != WICK_RUNTIME_UNREADABLE) found->second.last_used = steady_now();
  return &found->second;
}

RuntimeStore::Entry& RuntimeStore::use(const wick_process_key& key) {
  if (Entry* known = find(key)) return *known;
  if (entries_.size() >= WICK_MAX_RUNTIME_PROCESSES) {
    const auto last_used = [](const auto& entry) { return entry.second.last_used; };
    const auto oldest = std::ranges::min_element(entries_, {}, last_used);
    bpf_map_delete_elem(layouts_map_, &oldest->first);
    entries_.erase(oldest);
  }
  Entry& entry = entries_[key];
  entry.first_seen = entry.last_used = steady_now();
  return entry;
}

RuntimeStore::Entry& RuntimeStore::inspect(const wick_process_key& key, const wick_task_ids& ids,
                                           bool met_its_file) {
  Entry& entry = use(key);
  const uint64_t kind = entry.layout.kind;
  const bool is_open = kind == WICK_RUNTIME_UNKNOWN || (kind == WICK_RUNTIME_NONE && met_its_file);
  if (!is_open) {
    // The kernel asks again only if it has had to drop the answer.
    publish(key, entry, entry.layout);
    return entry;
  }
  if (!entry.search && steady_now() < entry.next_attempt) return entry;
  entry.next_attempt = steady_now() + attach_interval;
  if (!entry.image && !entry.search) entry.search = begin_search(ids);
  const bool was_asked = entry.search.has_value();
  const Readiness readiness = was_asked ? find_image(entry, ids) : Readiness::Ready;
  if (readiness == Readiness::Waiting) return entry;
  entry.search.reset();
  if (entry.image) {
    attach(key, entry, ids);
  } else if (readiness == Readiness::Missing) {
    entry.next_attempt = steady_now() + hindered_search_interval;
  } else {
    publish(key, entry, {!was_asked || met_its_file ? WICK_RUNTIME_UNREADABLE : WICK_RUNTIME_NONE});
  }
  return entry;
}

std::optional<RuntimeStore::Search> RuntimeStore::begin_search(const wick_task_ids& ids) {
  for (const uint32_t task : {ids.tid, ids.pid}) {
    const auto executable = describe_file({{ids.pid, task}, "exe"}, "");
    const auto mappings = process::read_code_mappings(task);
    if (!mappings || mappings->empty()) continue;
    return Search{task, executable.value_or(wick_file_key{}), {mappings->begin(), mappings->end()}};
  }
  return std::nullopt;
}

Readiness RuntimeStore::find_image(Entry& entry, const wick_task_ids& ids) {
  auto& [task, executable, unread, has_skipped] = *entry.search;
  for (; !unread.empty(); unread.pop_front()) {
    const process::CodeMapping& mapping = unread.front();
    if (!mapping.path.starts_with('/')) continue;
    const auto link = process::map_files_link(mapping.start, mapping.end);
    auto file = describe_file({{ids.pid, task}, link}, mapping.path);
    // That thread may have ended during the search.
    if (!file && task != ids.pid) file = describe_file({{ids.pid, ids.pid}, link}, mapping.path);
    if (!file) continue;
    files_.announce(*file, mapping.path);
    const auto [image, readiness] = files_.image(*file, {{ids.pid, task, ids.parent_pid}, link});
    if (readiness == Readiness::Waiting) return readiness;
    has_skipped = has_skipped || readiness == Readiness::Missing;
    if (!image) continue;

    entry.image = image;
    entry.first_seen = steady_now();
    entry.process = {ids.pid, mapping.start - mapping.file_offset};
    auto memory = runtime::Memory::open(task, &reader_);
    if (!memory) memory = runtime::Memory::open(task = ids.pid, &reader_);
    if (memory) entry.process.memory = std::move(*memory);
    entry.program = find_hosted_program(*image, task, executable, reader_);
    entry.program_is_news = true;
    if (executable.size != 0 && !entry.program->name.empty()) {
      launchers_.insert({executable.size, executable.modified_ns}, image);
    }
    return Readiness::Ready;
  }
  return has_skipped ? Readiness::Missing : Readiness::Ready;
}

void RuntimeStore::attach(const wick_process_key& key, Entry& entry, const wick_task_ids& ids) {
  auto instance = entry.image->attach(entry.process);
  if (instance) {
    entry.instance = std::move(*instance);
    publish(key, entry, entry.instance->layout());
    return;
  }
  const Error& error = instance.error();
  if (error.kind == ErrorKind::Unavailable && steady_now() < entry.first_seen + longest_start)
    return;
  publish(key, entry, {WICK_RUNTIME_UNREADABLE});
  if (error.kind == ErrorKind::Gone || logged_.find(error.message) != nullptr) return;
  logged_.insert(error.message, true);
  log::warning("process {} keeps only its native frames: {}", ids.pid, error.message);
}

void RuntimeStore::publish(const wick_process_key& key, Entry& entry,
                           const wick_runtime& layout) const {
  entry.layout = layout;
  bpf_map_update_elem(layouts_map_, &key, &entry.layout, BPF_ANY);
}

std::optional<HostedProgram> RuntimeStore::program_of(const wick_process_key& key,
                                                      const wick_task_ids& ids,
                                                      const wick_file_key& executable) {
  if (const Entry* known = find(key); known != nullptr && known->program) return known->program;
  auto image = files_.image(executable, {ids, "exe"}).value;
  if (!image) {
    const auto* launched = launchers_.find({executable.size, executable.modified_ns});
    if (launched != nullptr) image = launched->lock();
  }
  if (!image) return std::nullopt;
  return find_hosted_program(*image, ids.pid, executable, reader_);
}

std::vector<uint64_t> RuntimeStore::name(const wick_process_key& key, Entry& entry,
                                         const runtime::Stack& stack, wick_walk_status& status) {
  if (names_.is_full()) forget_names();
  std::vector<uint64_t> frames;
  frames.reserve(stack.frames.size() + stack.chain.size());
  const uint64_t unnamed = placeholder(entry.image.get());
  if (entry.instance) {
    entry.instance->name(stack, names_, frames, status);
    wick_runtime layout = entry.instance->layout();
    const bool lost_a_name = std::ranges::find(frames, unnamed) != frames.end();
    layout.is_settled = entry.settling.after_sample(lost_a_name, entry.last_used) ? 1 : 0;
    if (std::memcmp(&layout, &entry.layout, sizeof layout) != 0) publish(key, entry, layout);
  } else {
    name_blindly(stack.frames, unnamed, frames);
  }
  name_from_perf_map(key, entry, frames);
  return frames;
}

uint64_t RuntimeStore::placeholder(const runtime::Image* image) {
  uint64_t& word = placeholders_[image != nullptr ? image->kind() : WICK_RUNTIME_UNKNOWN];
  if (word == 0) {
    word = names_.intern(fmt::format("[{}]", image != nullptr ? image->label() : "unknown"));
  }
  return word;
}

void RuntimeStore::name_from_perf_map(const wick_process_key& key, Entry& entry,
                                      std::span<uint64_t> frames) {
  if (std::ranges::find(frames, WICK_FRAME_ANONYMOUS, kind_of) == frames.end()) return;
  if (!entry.perf_map) {
    const SteadyTime started(Duration(key.start_ns));
    entry.perf_map =
        std::make_unique<runtime::perf_map::PerfMap>(key.pid, started, perf_map_budget_, reader_);
  }
  entry.perf_map->name(frames, names_);
}

void RuntimeStore::forget_names() {
  names_.clear();
  placeholders_.clear();
  for (auto& [other_key, other] : entries_) {
    if (other.instance) other.instance->forget_names();
  }
  names_since_ = steady_now();
}

void RuntimeStore::close_orphans() {
  for (auto& [key, entry] : entries_) {
    if (entry.perf_map && process::has_ended(key.pid)) entry.perf_map.reset();
  }
}

void RuntimeStore::forget_idle(SteadyTime oldest_kept) {
  // Names still in use are soon read again, so memory follows the code that runs now.
  if (names_since_ < oldest_kept && names_.bytes() > few_name_bytes) forget_names();
  std::erase_if(entries_, [&](const auto& entry) {
    const bool is_idle = entry.second.last_used < oldest_kept;
    if (is_idle) bpf_map_delete_elem(layouts_map_, &entry.first);
    return is_idle;
  });
}

}  // namespace wick::sampler
