#include "sampler/runtime_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/log.hpp"

namespace wick::sampler {
namespace {

using namespace std::chrono_literals;

constexpr Duration attach_interval = 10ms;
constexpr Duration hindered_search_interval = 1s;
constexpr Duration longest_start = 30s;
constexpr int most_inference_credit = 1024;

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
  if (!entry.image && !entry.search) entry.search = RuntimeFinder::begin(ids);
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

Readiness RuntimeStore::find_image(Entry& entry, const wick_task_ids& ids) {
  auto [found, readiness] = finder_.resume(*entry.search, ids);
  if (!found) return readiness;
  entry.image = std::move(found->image);
  entry.process = std::move(found->process);
  entry.process.texts = &texts_;
  entry.process.reader = &reader_;
  entry.news = std::move(found->program);
  entry.first_seen = steady_now();
  return readiness;
}

void RuntimeStore::attach(const wick_process_key& key, Entry& entry, const wick_task_ids& ids) {
  const SteadyTime began = steady_now();
  auto instance = entry.image->attach(entry.process);
  // A search of its memory must leave a starting process most of the CPU.
  entry.next_attempt = std::max(entry.next_attempt, began + 5 * (steady_now() - began));
  if (instance) {
    entry.instance = std::move(*instance);
    publish(key, entry, entry.instance->layout());
    return;
  }
  const Error& error = instance.error();
  if (error.kind == ErrorKind::Unavailable && steady_now() < entry.first_seen + longest_start)
    return;
  publish(key, entry, {WICK_RUNTIME_UNREADABLE});
  entry.lacks_names = error.kind != ErrorKind::Gone;
  if (error.kind == ErrorKind::Gone || logged_.find(error.message) != nullptr) return;
  logged_.insert(error.message, true);
  log::warning("process {} keeps only its native frames: {}", ids.pid, error.message);
}

void RuntimeStore::publish(const wick_process_key& key, Entry& entry,
                           const wick_runtime& layout) const {
  entry.layout = layout;
  entry.layout.keeps_frame_pointers = entry.inference_credit <= 0 ? 1 : 0;
  bpf_map_update_elem(layouts_map_, &key, &entry.layout, BPF_ANY);
}

std::shared_ptr<runtime::Image> RuntimeStore::image_of(const wick_process_key& key,
                                                       const wick_task_ids& ids,
                                                       const wick_file_key& executable) {
  if (const Entry* known = find(key); known != nullptr && known->image) return known->image;
  return finder_.image_of(ids, executable);
}

wick_rule RuntimeStore::generated_rule(const wick_process_key& key, Entry& entry, uint32_t tid,
                                       const wick_mapping& mapping, uint64_t address) {
  if (wick_infers_rules(&entry.layout, mapping.file_offset) == 0) return {};
  runtime::Memory& memory = entry.process.memory;
  if (!memory.is_open()) memory = runtime::Memory::open(tid, &reader_).value_or(runtime::Memory());
  const wick_rule rule = rules_.find(memory, mapping, address);
  const bool helps = rule.kind != WICK_RULE_UNKNOWN && rule.cfa_register != WICK_REGISTER_FP;
  entry.inference_credit =
      std::min(entry.inference_credit + (helps ? 1 : -1), most_inference_credit);
  if (entry.inference_credit <= 0) publish(key, entry, entry.layout);
  return rule;
}

void RuntimeStore::note_named(const wick_process_key& key, Entry& entry, bool lost_a_name) const {
  wick_runtime layout = entry.instance->layout();
  layout.is_settled = entry.settling.after_sample(lost_a_name, entry.last_used) ? 1 : 0;
  layout.keeps_frame_pointers = entry.layout.keeps_frame_pointers;
  if (std::memcmp(&layout, &entry.layout, sizeof layout) != 0) publish(key, entry, layout);
}

void RuntimeStore::forget_names() {
  for (auto& [key, entry] : entries_) {
    if (entry.instance) entry.instance->forget_names();
  }
}

void RuntimeStore::forget_idle(SteadyTime oldest_kept) {
  std::erase_if(entries_, [&](const auto& entry) {
    const bool is_idle = entry.second.last_used < oldest_kept;
    if (is_idle) bpf_map_delete_elem(layouts_map_, &entry.first);
    return is_idle;
  });
}

}  // namespace wick::sampler
