#include "sampler/runtime_namer.hpp"

#include <algorithm>

#include "process/family.hpp"

namespace wick::sampler {
namespace {

// A smaller pool is kept however old it is, since reading its names again would cost more.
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

void RuntimeNamer::name(RuntimeStore::Entry& entry, const runtime::Stack& stack, RawSample& sample,
                        std::vector<uint64_t>& named, Sink& sink) {
  if (const auto news = std::exchange(entry.news, {})) sink.on_runtime(sample.process, *news);
  if (names_.is_full()) forget_names();
  // The stack may lie in `named`.
  std::vector<uint64_t> frames;
  frames.reserve(stack.frames.size() + stack.chain.size());
  const uint64_t unnamed = placeholder(entry.image.get());
  if (entry.instance) {
    entry.instance->name(stack, names_, frames, sample.status);
    runtimes_.note_named(sample.process, entry, std::ranges::find(frames, unnamed) != frames.end());
  } else {
    name_blindly(stack.frames, unnamed, frames);
  }
  if (name_from_perf_map(sample.process, frames)) entry.lacks_names = false;
  if (entry.lacks_names) sample.status = WICK_WALK_UNREAD_RUNTIME;
  named = std::move(frames);
  sample.user = named;
}

uint64_t RuntimeNamer::placeholder(const runtime::Image* image) {
  uint64_t& word = placeholders_[image != nullptr ? image->kind() : WICK_RUNTIME_UNKNOWN];
  if (word == 0) {
    word = names_.intern(image != nullptr ? unnamed_code(runtime_labelled(image->label()))
                                          : unknown_code);
  }
  return word;
}

bool RuntimeNamer::name_from_perf_map(const wick_process_key& key, std::span<uint64_t> frames) {
  const auto nameless = std::ranges::count(frames, WICK_FRAME_ANONYMOUS, kind_of);
  if (nameless == 0) return false;
  auto* map = perf_maps_.find(key);
  if (map == nullptr) {
    const SteadyTime started(Duration(key.start_ns));
    map = &perf_maps_.insert(
        key, std::make_unique<PerfMap>(key.pid, started, perf_map_budget_, reader_));
  }
  (*map)->name(frames, names_);
  return std::ranges::count(frames, WICK_FRAME_ANONYMOUS, kind_of) < nameless;
}

void RuntimeNamer::forget_names() {
  names_.clear();
  placeholders_.clear();
  runtimes_.forget_names();
  names_since_ = steady_now();
}

void RuntimeNamer::close_orphans() {
  perf_maps_.erase_if(
      [](const wick_process_key& key, const auto& /*map*/) { return process::has_ended(key.pid); });
}

void RuntimeNamer::forget_idle(SteadyTime oldest_kept) {
  // Names still in use are soon read again, so memory follows the code that runs now.
  if (names_since_ < oldest_kept && names_.bytes() > few_name_bytes) forget_names();
  perf_maps_.erase_if([this](const wick_process_key& key, const auto& /*map*/) {
    return !runtimes_.contains(key);
  });
}

}  // namespace wick::sampler
