#include "agent/namer.hpp"

#include "agent/stack_folder.hpp"
#include "base/text.hpp"
#include "formats/spelling/folded.hpp"
#include "profile/markers.hpp"

namespace wick::agent {
namespace {

elf::FileOffset offset_of(uint64_t word) {
  return elf::FileOffset{word & WICK_FRAME_OFFSET_MASK};
}

symbolize::Binary binary_of(const sampler::MappedFile& file) {
  return {file.fd.get(),    file.identity,
          file.path,        file.root ? file.root->top.get() : -1,
          file.contents_id, file.root ? file.root->debug_folder.get() : -1};
}

}  // namespace

Window Namer::name(RawWindow raw) {
  WordFrames names(last_keys_);
  native_->restrict_to(raw.detail.source_lines, raw.detail.worker_bytes);
  look_up(raw, names);
  native_->end_window();
  last_keys_ = names.size();

  Window window{raw.start, raw.duration};
  window.gaps.assign(raw.gaps.begin(), raw.gaps.end());
  window.unread_spans = std::move(raw.unread_spans);
  StackFolder folder(raw, names, period_ns_);
  for (const auto& [labels, counts] : raw.series) {
    TypeSet present;
    FrameKind runtime = FrameKind::Native;
    for (const auto& [stack, tally] : counts) {
      present.add(stack.type);
      runtime = std::max(runtime, stack.runtime);
    }
    if (runtime != FrameKind::Native) window.runtimes[labels.at("service_name")] = runtime;
    for (const TypeFacts& facts : profile_types) {
      if (!present.has(facts.type)) continue;
      Profile profile = folder.fold(counts, facts.type);
      if (profile.samples.empty()) continue;
      profile.labels = labels;
      window.profiles.push_back(std::move(profile));
    }
  }
  return window;
}

void Namer::look_up(RawWindow& raw, WordFrames& names) {
  std::vector<uint64_t> in_kernel;
  std::map<uint32_t, std::vector<uint64_t>> by_file;
  for (const auto& [labels, counts] : raw.series) {
    for (const auto& [stack, tally] : counts) {
      for (size_t i = 0; i < stack.words.size(); ++i) {
        const uint64_t key = stack.key_at(i);
        if (kind_of(key) == WICK_FRAME_NAMED || !names.expect(key)) continue;
        if (i < stack.kernel_frames) {
          in_kernel.push_back(key);
        } else if (kind_of(key) == WICK_FRAME_FILE) {
          by_file[file_id_of(key)].push_back(key);
        } else {
          names.set(key, raw.frames.frame(anonymous_code));
        }
      }
    }
  }
  const std::vector<SourceFrame> kernel_frames = kernel_.symbolize(in_kernel);
  for (size_t i = 0; i < in_kernel.size(); ++i)
    names.set(in_kernel[i], raw.frames.frame(kernel_frames[i].text()));
  Folded folded;
  for (const auto& [id, words] : by_file)
    look_up_in_file(raw.files.at(id), words, raw.frames, names, folded);
  if (!folded.empty()) tell_apart(raw, folded, names);
}

void Namer::tell_apart(RawWindow& raw, const Folded& folded, WordFrames& names) {
  std::map<uint32_t, std::set<symbolize::NativeSymbolizer::Call>> by_file;
  for (const auto& [labels, counts] : raw.series) {
    for (const auto& [stack, tally] : counts) {
      for (size_t i = stack.kernel_frames; i + 1 < stack.words.size(); ++i) {
        const uint64_t callee = stack.key_at(i);
        const uint64_t caller = stack.key_at(i + 1);
        if ((callee ^ caller) <= WICK_FRAME_OFFSET_MASK && folded.contains(callee))
          by_file[file_id_of(callee)].emplace(offset_of(caller), offset_of(callee));
      }
    }
  }
  for (const auto& [id, distinct] : by_file) {
    const std::vector calls(distinct.begin(), distinct.end());
    const auto callees = native_->name_callees(binary_of(*raw.files.at(id).mapped), calls);
    for (size_t i = 0; i < calls.size(); ++i) {
      if (callees[i].empty()) continue;
      const uint64_t callee = wick_file_frame(id, static_cast<uint64_t>(calls[i].second));
      Frame frame = folded.at(callee);
      frame.name = raw.frames.string(callees[i]);
      names.set_callee(wick_file_frame(id, static_cast<uint64_t>(calls[i].first)), callee,
                       raw.frames.frame(frame));
    }
  }
}

void Namer::look_up_in_file(const RawFile& raw_file, std::span<const uint64_t> words,
                            ProfileBuilder& builder, WordFrames& names, Folded& folded) {
  const sampler::MappedFile* file = raw_file.mapped.get();
  const FrameKind native = raw_file.holds_runtime ? FrameKind::Interpreter : FrameKind::Native;
  if (file == nullptr || !file->fd) {
    const std::string_view base = file != nullptr ? base_name(file->path) : "";
    for (const uint64_t word : words) {
      const std::string name = fmt::format("{}+{:#x}", base, word & WICK_FRAME_OFFSET_MASK);
      names.set(word, builder.frame(base.empty() ? unknown_code
                                                 : FrameText{.name = name,
                                                             .binary = file->path,
                                                             .kind = native,
                                                             .is_unnamed = true}));
    }
    return;
  }
  std::vector<elf::FileOffset> offsets;
  offsets.reserve(words.size());
  for (const uint64_t word : words) offsets.push_back(offset_of(word));
  std::optional<std::pair<StringId, StringId>> binary;  // and build id, the same in every frame
  std::vector<FrameId> ids;
  const auto keep = [&](size_t index, std::span<const FrameText> frames) {
    if (!binary) binary = {builder.string(frames[0].binary), builder.string(frames[0].build_id)};
    ids.clear();
    for (const FrameText& text : frames) {
      const Frame frame{builder.string(text.name),
                        builder.string(text.file),
                        text.line,
                        text.start_line,
                        text.column,
                        binary->first,
                        binary->second,
                        text.kind == FrameKind::Native ? native : text.kind,
                        text.is_unnamed,
                        text.is_inlined};
      ids.push_back(builder.frame(frame));
      if (formats::spelling::is_folded(text.name)) folded.emplace(words[index], frame);
    }
    names.set(words[index], ids);
  };
  native_->symbolize(binary_of(*file), offsets, keep);
}

}  // namespace wick::agent
