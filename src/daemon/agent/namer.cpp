#include "agent/namer.hpp"

#include "base/text.hpp"
#include "waits/marks.hpp"

namespace wick::agent {
namespace {

std::string_view marker_for(wick_walk_status status) {
  switch (status) {
    case WICK_WALK_MORE:
    case WICK_WALK_NOT_MINE:
    case WICK_WALK_ROOT:
      return {};
    case WICK_WALK_TRUNCATED:
      return "[truncated]";
    case WICK_WALK_NEEDS_TABLE:
      return "[incomplete: table not ready]";
    case WICK_WALK_NO_UNWIND_INFO:
      return "[incomplete: no unwind information]";
    case WICK_WALK_UNSUPPORTED_RULE:
      return "[incomplete: unsupported unwind rule]";
    case WICK_WALK_UNREADABLE_STACK:
      return "[incomplete: stack not readable]";
    case WICK_WALK_BAD_ADDRESS:
      return "[incomplete: bad return address]";
    case WICK_WALK_BAD_RUNTIME_FRAME:
      return "[incomplete: unreadable runtime frame]";
    case WICK_WALK_32_BIT:
      return "[incomplete: 32-bit process]";
  }
  return "[incomplete: unknown]";
}

// What a stack's word at `index` is named by. All of the kernel's but the first are return
// addresses.
uint64_t key_at(const RawStack& stack, size_t index) {
  return stack.words[index] - (index > 0 && index < stack.kernel_frames ? 1 : 0);
}

// The server cuts a deeper stack at the leaf, silently. Cutting it here keeps the leaf, marks the
// cut, and leaves history and server the same.
void fit_depth(std::vector<FrameId>& stack, ProfileBuilder& builder) {
  if (stack.size() <= WICK_MAX_FRAMES) return;
  stack.erase(stack.begin() + 2, stack.end() - (WICK_MAX_FRAMES - 2));
  stack[1] = builder.frame(marker_for(WICK_WALK_TRUNCATED));
}

}  // namespace

// The frames for each frame word or kernel address. The two cannot collide, since kernel addresses
// have every bit of a frame's kind set.
class Namer::Names {
 public:
  Names(ProfileBuilder& builder, size_t expected_keys) : builder_(builder) {
    runs_.reserve(expected_keys);
  }

  size_t size() const { return runs_.size(); }

  // Whether the key is new.
  bool expect(uint64_t key) { return runs_.try_emplace(key).second; }

  void set(uint64_t key, FrameId frame) {
    runs_[key] = {static_cast<uint32_t>(ids_.size()), 1};
    ids_.push_back(frame);
  }
  void set(uint64_t key, std::string_view name) { set(key, builder_.frame(name)); }
  void set(uint64_t key, std::span<const FrameText> frames) {
    runs_[key] = {static_cast<uint32_t>(ids_.size()), static_cast<uint32_t>(frames.size())};
    for (const FrameText& frame : frames) ids_.push_back(builder_.frame(frame));
  }

  void append(uint64_t key, std::vector<FrameId>& stack) const {
    const auto [first, count] = runs_.at(key);
    for (uint32_t index = first; index < first + count; ++index) stack.push_back(ids_[index]);
  }

 private:
  struct Run {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  ProfileBuilder& builder_;
  tsl::robin_map<uint64_t, Run, BytesHash> runs_;
  std::vector<FrameId> ids_;
};

Window Namer::name(RawWindow raw) {
  ProfileBuilder& builder = raw.frames;
  Names names(builder, last_keys_);
  native_->restrict_to(raw.detail.source_lines, raw.detail.worker_bytes);
  look_up(raw, names);
  native_->end_window();
  last_keys_ = names.size();

  Window window{raw.start, raw.duration};
  window.gaps.assign(raw.gaps.begin(), raw.gaps.end());
  for (const auto& [labels, counts] : raw.series) {
    const std::string runtime = labels.contains("runtime") ? labels.at("runtime") : "";
    TypeSet present;
    for (const auto& [stack, count] : counts) present.add(stack.type);
    for (const TypeFacts& facts : profile_types) {
      if (!present.has(facts.type)) continue;
      Profile profile = fold(counts, facts, runtime, names, builder);
      if (profile.samples.empty()) continue;
      profile.labels = labels;
      profile.start = raw.start;
      profile.duration = raw.duration;
      window.profiles.push_back(std::move(profile));
    }
  }
  return window;
}

Profile Namer::fold(const StackCounts& counts, const TypeFacts& facts, std::string_view runtime,
                    const Names& names, ProfileBuilder& builder) const {
  const int64_t period = facts.type == ProfileType::Cpu ? period_ns_ : 0;
  std::vector<FrameId> frames;
  for (const auto& [stack, count] : counts) {
    if (stack.type != facts.type) continue;
    frames = {builder.frame(trim(stack.process_name).empty() ? "[unnamed]" : stack.process_name)};
    const std::string_view marker = marker_for(stack.status);
    if (!marker.empty()) frames.push_back(builder.frame(marker));
    for (size_t i = stack.words.size(); i-- > 0;) names.append(key_at(stack, i), frames);
    if (stack.is_wait && !waits::mark(frames, facts.type, stack.is_queued, runtime, builder))
      continue;
    fit_depth(frames, builder);
    builder.add(frames, period != 0 ? count * period : count);
  }
  Profile profile = builder.take_samples();
  profile.value_type = {facts.type, std::string(facts.unit), period};
  return profile;
}

void Namer::look_up(const RawWindow& raw, Names& names) {
  std::vector<uint64_t> in_kernel;
  std::map<uint32_t, std::vector<uint64_t>> by_file;
  for (const auto& [labels, counts] : raw.series) {
    for (const auto& [stack, count] : counts) {
      for (size_t i = 0; i < stack.words.size(); ++i) {
        const uint64_t key = key_at(stack, i);
        if (!names.expect(key)) continue;
        if (i < stack.kernel_frames) {
          in_kernel.push_back(key);
        } else if (kind_of(key) == WICK_FRAME_FILE) {
          by_file[file_id_of(key)].push_back(key);
        } else if (const auto named = raw.named.find(key); named != raw.named.end()) {
          names.set(key, named->second);
        } else {
          names.set(key, "[anonymous]");
        }
      }
    }
  }
  const std::vector<std::string> kernel_names = kernel_.symbolize(in_kernel);
  for (size_t i = 0; i < in_kernel.size(); ++i) names.set(in_kernel[i], kernel_names[i]);
  for (const auto& [id, words] : by_file) look_up_in_file(raw.files.at(id).get(), words, names);
}

void Namer::look_up_in_file(const sampler::MappedFile* file, std::span<const uint64_t> words,
                            Names& names) {
  if (file == nullptr || !file->fd) {
    const std::string_view name = file != nullptr ? base_name(file->path) : "";
    for (const uint64_t word : words) {
      names.set(word, name.empty() ? "[unknown]"
                                   : fmt::format("{}+{:#x}", name, word & WICK_FRAME_OFFSET_MASK));
    }
    return;
  }
  std::vector<elf::FileOffset> offsets;
  offsets.reserve(words.size());
  for (const uint64_t word : words)
    offsets.push_back(elf::FileOffset{word & WICK_FRAME_OFFSET_MASK});
  native_->symbolize(
      {file->fd.get(), file->identity, file->path, file->root ? file->root->get() : -1}, offsets,
      [&](size_t index, std::span<const FrameText> frames) { names.set(words[index], frames); });
}

}  // namespace wick::agent
