#include "sampler/runtime_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/log.hpp"
#include "process/mappings.hpp"

namespace wick::sampler {
namespace {

using namespace std::chrono_literals;

constexpr Duration attach_interval = 10ms;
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
  } else if (steady_now() >= entry.next_attempt) {
    entry.next_attempt = steady_now() + attach_interval;
    const bool was_asked = entry.image || find_image(entry, ids);
    if (entry.image) {
      attach(key, entry, ids);
    } else {
      const bool is_hidden = !was_asked || met_its_file;
      publish(key, entry, {is_hidden ? WICK_RUNTIME_UNREADABLE : WICK_RUNTIME_NONE});
    }
  }
  return entry;
}

bool RuntimeStore::find_image(Entry& entry, const wick_task_ids& ids) {
  const uint32_t task =
      access(fmt::format("/proc/{}/exe", ids.tid).c_str(), F_OK) == 0 ? ids.tid : ids.pid;
  const auto mappings = process::read_code_mappings(task);
  if (!mappings || mappings->empty()) return false;
  for (const process::CodeMapping& mapping : *mappings) {
    if (!mapping.path.starts_with('/')) continue;
    const FileUser user{{ids.pid, task, ids.parent_pid},
                        map_files_link(mapping.start, mapping.end)};
    const auto file = describe_file(user, mapping.path);
    if (!file) continue;
    files_.announce(*file, mapping.path);
    entry.image = files_.image(*file, user);
    if (!entry.image) continue;

    entry.first_seen = steady_now();
    entry.process = {ids.pid, mapping.start - mapping.file_offset};
    if (auto memory = runtime::Memory::open(task)) entry.process.memory = std::move(*memory);
    entry.program = find_hosted_program(*entry.image, task);
    entry.program_is_news = true;
    const auto executable = describe_file({user.ids, "exe"}, "");
    if (executable && !entry.program->name.empty()) {
      launchers_.insert({executable->size, executable->modified_ns}, entry.image);
    }
    break;
  }
  return true;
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
  auto image = files_.image(executable, {ids, "exe"});
  if (!image) {
    const auto* launched = launchers_.find({executable.size, executable.modified_ns});
    if (launched != nullptr) image = launched->lock();
  }
  if (!image) return std::nullopt;
  return find_hosted_program(*image, ids.pid);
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
        std::make_unique<runtime::perf_map::PerfMap>(key.pid, started, perf_map_budget_);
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
