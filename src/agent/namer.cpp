#include "agent/namer.hpp"

#include "base/text.hpp"
#include "profile/builder.hpp"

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

Window Namer::name(const RawWindow& raw) {
  const Names names = look_up(raw);
  native_->end_window();
  Window window{raw.start, raw.duration};
  for (const auto& [labels, counts] : raw.series) {
    Profile& profile = window.profiles.emplace_back(build(counts, names));
    profile.labels = labels;
    profile.value_type.period = period_ns_;
    profile.start = raw.start;
    profile.duration = raw.duration;
  }
  return window;
}

Namer::Names Namer::look_up(const RawWindow& raw) {
  Names names;
  std::vector<uint64_t> in_kernel;
  std::map<uint32_t, std::vector<uint64_t>> by_file;
  for (const auto& [labels, counts] : raw.series) {
    for (const auto& [stack, count] : counts) {
      for (size_t i = 0; i < stack.words.size(); ++i) {
        const uint64_t key = key_at(stack, i);
        const auto [entry, added] = names.try_emplace(key);
        if (!added) continue;
        if (i < stack.kernel_frames) {
          in_kernel.push_back(key);
        } else if (kind_of(key) == WICK_FRAME_FILE) {
          by_file[file_id_of(key)].push_back(key);
        } else if (const auto named = raw.named.find(key); named != raw.named.end()) {
          entry->second = {{named->second.name, named->second.file, named->second.line}};
        } else {
          entry->second = {{"[anonymous]"}};
        }
      }
    }
  }
  std::vector<std::string> kernel_names = kernel_.symbolize(in_kernel);
  for (size_t i = 0; i < in_kernel.size(); ++i) {
    names[in_kernel[i]] = {{std::move(kernel_names[i])}};
  }
  for (const auto& [id, frames] : by_file) look_up_in_file(raw.files.at(id).get(), frames, names);
  return names;
}

void Namer::look_up_in_file(const sampler::MappedFile* file, std::span<const uint64_t> frames,
                            Names& names) {
  if (file == nullptr || !file->fd) {
    const std::string_view name = file != nullptr ? base_name(file->path) : "";
    for (const uint64_t frame : frames) {
      names[frame] = {{name.empty()
                           ? "[unknown]"
                           : fmt::format("{}+{:#x}", name, frame & WICK_FRAME_OFFSET_MASK)}};
    }
    return;
  }
  std::vector<elf::FileOffset> offsets;
  offsets.reserve(frames.size());
  for (const uint64_t frame : frames) {
    offsets.push_back(elf::FileOffset{frame & WICK_FRAME_OFFSET_MASK});
  }
  auto found = native_->symbolize(
      {file->fd.get(), file->identity, file->path, file->root ? file->root->get() : -1}, offsets);
  for (size_t i = 0; i < frames.size(); ++i) names[frames[i]] = std::move(found[i]);
}

Profile Namer::build(const StackCounts& counts, const Names& names) const {
  ProfileBuilder builder;
  std::unordered_map<uint64_t, std::vector<FrameId>> ids;
  std::vector<FrameId> frames;
  for (const auto& [stack, count] : counts) {
    frames = {builder.frame(trim(stack.process_name).empty() ? "[unnamed]" : stack.process_name)};
    const std::string_view marker = marker_for(stack.status);
    if (!marker.empty()) frames.push_back(builder.frame(marker));
    for (size_t i = stack.words.size(); i-- > 0;) {
      const auto [entry, added] = ids.try_emplace(key_at(stack, i));
      if (added) {
        for (const auto& source : names.at(entry->first)) {
          entry->second.push_back(builder.frame(source.name, source.file, source.line));
        }
      }
      frames.insert(frames.end(), entry->second.begin(), entry->second.end());
    }
    fit_depth(frames, builder);
    builder.add(frames, count * period_ns_);
  }
  return std::move(builder).finish();
}

}  // namespace wick::agent
