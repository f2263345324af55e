#include "sampler/held_stack.hpp"

#include <algorithm>

namespace wick::sampler {

HeldStack::HeldStack(const RawSample& sample, FileStore& files, runtime::NamePool& names)
    : names_(&names),
      process_(sample.process),
      process_name_(sample.process_name),
      status_(sample.status),
      kernel_frames_(sample.kernel.size()) {
  if (sample.context != nullptr)
    context_ = std::make_unique<runtime::context::Context>(*sample.context);
  words_.reserve(sample.kernel.size() + sample.user.size());
  words_.assign(sample.kernel.begin(), sample.kernel.end());
  for (const uint64_t word : sample.user) {
    const uint64_t kind = word >> WICK_FRAME_KIND_SHIFT;
    const auto id = static_cast<uint32_t>(word >> WICK_FRAME_OFFSET_BITS & WICK_MAX_FILE_ID);
    if (kind == WICK_FRAME_FILE) {
      auto lease = files.lease(id);
      if (std::ranges::count(files_, lease) == 0) files_.push_back(std::move(lease));
    }
    if (const auto text = kind == WICK_FRAME_NAMED ? names.find(word) : std::nullopt) {
      named_.push_back({words_.size(), SourceFrame::of(*text)});
    }
    words_.push_back(word);
  }
}

RawSample HeldStack::sample() {
  for (const auto& [index, frame] : named_) {
    if (names_->find(words_[index])) continue;
    words_[index] = names_->intern(frame.text());
  }
  return {.process = process_,
          .process_name = process_name_,
          .status = status_,
          .kernel = std::span(words_).first(kernel_frames_),
          .user = std::span(words_).subspan(kernel_frames_),
          .context = context_.get()};
}

bool HeldStack::equals(const RawSample& sample) const {
  return process_ == sample.process && process_name_ == sample.process_name &&
         status_ == sample.status &&
         (context_ && sample.context != nullptr ? *context_ == *sample.context
                                                : !context_ && sample.context == nullptr) &&
         std::ranges::equal(std::span(words_).first(kernel_frames_), sample.kernel) &&
         std::ranges::equal(std::span(words_).subspan(kernel_frames_), sample.user);
}

std::shared_ptr<HeldStack> HeldStacks::hold(const RawSample& sample) {
  if (by_hash_.size() >= sweep_at_) {
    std::erase_if(by_hash_, [](const auto& each) { return each.second.expired(); });
    sweep_at_ = 2 * by_hash_.size() + 256;
  }
  std::weak_ptr<HeldStack>& known =
      by_hash_[hash_bytes(sample.user) + 31 * hash_bytes(sample.kernel) + sample.process.pid +
               (sample.context != nullptr
                    ? hash_text(sample.context->thread) + BytesHash()(sample.context->ids)
                    : 0)];
  std::shared_ptr<HeldStack> stack = known.lock();
  if (stack && stack->equals(sample)) return stack;
  known = stack = std::make_shared<HeldStack>(sample, files_, names_);
  return stack;
}

}  // namespace wick::sampler
