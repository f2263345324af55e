#include "query/functions/stack_sample.hpp"

#include <algorithm>

namespace wick::query {
namespace {

constexpr int64_t sampled_stacks = 20'000;

}  // namespace

// A heavy stack keeps its value. A light one is drawn by chance, because taking every nth would
// fall in step with stacks that come in a pattern.
int64_t StackSample::draw(int64_t value) {
  if (value >= stride_ || value == 0) return value;
  return static_cast<int64_t>(random_() % static_cast<uint64_t>(stride_)) < value ? stride_ : 0;
}

void StackSample::add(const Names& names, const StackTable& table, std::span<const int64_t> values,
                      std::span<const FunctionId> functions, std::span<const Role> roles) {
  for (const int64_t value : values) {
    total_ += value;
    seen_ += value > 0 ? 1 : 0;
  }
  if (seen_ > sampled_stacks) stride_ = total_ / sampled_stacks;
  if (stacks_.size() > 3 * sampled_stacks / 2) {
    for (Stack& stack : stacks_) stack.value = draw(stack.value);
    std::erase_if(stacks_, [](const Stack& stack) { return stack.value == 0; });
  }
  std::vector<FrameId> frames;
  std::vector<Call> calls;
  for (StackId id = 0; id < table.size(); ++id) {
    const int64_t value = draw(values[id]);
    if (value == 0) continue;
    table.expand(id, frames);
    const bool is_hosted =
        std::ranges::any_of(frames, [&](FrameId frame) { return roles[frame].is_hosted; });
    calls.clear();
    for (const FrameId frame : frames) {
      if (!is_hosted || !roles[frame].is_interpreter)
        calls.push_back({functions[frame], names.frames[frame].line});
    }
    stacks_.push_back({calls, value});
  }
}

}  // namespace wick::query
