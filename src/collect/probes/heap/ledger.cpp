#include "heap/ledger.hpp"

#include <bpf/bpf.h>

namespace wick::heap {
namespace {

constexpr uint64_t least_sampling_bytes = 32 << 10;
constexpr size_t blocks_per_doubling = WICK_MAX_BLOCKS / 8;

// In batches, because asking for the key after one that was just deleted starts from the top.
template <typename Key, typename Value, typename Visit>
void for_each_entry(int map, Visit visit) {
  constexpr uint32_t batch = 1024;
  std::vector<Key> keys(batch);
  std::vector<Value> values(batch);
  uint32_t position = 0;
  for (uint32_t* from = nullptr;; from = &position) {
    uint32_t count = batch;
    const int error =
        bpf_map_lookup_batch(map, from, &position, keys.data(), values.data(), &count, nullptr);
    if (error != 0 && error != -ENOENT) return;
    for (uint32_t index = 0; index < count; ++index) visit(keys[index], values[index]);
    if (error != 0) return;
  }
}

}  // namespace

void Ledger::add_stack(uint64_t tag, const sampler::RawSample& sample) {
  stacks_[tag].held = host_.stores().held.hold(sample);
}

void Ledger::settle(sampler::Sink& sink, const Filter& is_kept, const Filter& is_shown) {
  for (auto& entry : stacks_) entry.second.live = 0;
  blocks_ = 0;
  for_each_entry<wick_block_key, wick_block>(maps_.blocks, [&](const auto& key, const auto& block) {
    if (!is_kept(key.process)) {
      bpf_map_delete_elem(maps_.blocks, &key);
      return;
    }
    ++blocks_;
    const auto stack = stacks_.find(block.stack);
    if (stack != stacks_.end()) stack->second.live += block.weight;
  });

  for_each_entry<uint64_t, uint64_t>(maps_.allocated, [&](uint64_t tag, uint64_t total) {
    const auto found = stacks_.find(tag);
    // Its sample is still in the ring buffer.
    if (found == stacks_.end()) return;
    Stack& stack = found->second;
    const uint64_t more = total - std::exchange(stack.allocated, total);
    if (is_shown(stack.held->process())) give(sink, stack, ProfileType::Alloc, more);
    if (more == 0 && stack.live == 0 && total != 0) {
      bpf_map_delete_elem(maps_.allocated, &tag);
      stacks_.erase(found);
    }
  });
}

void Ledger::give_live(sampler::Sink& sink, const Filter& is_shown) {
  for (const auto& [tag, stack] : stacks_) {
    if (is_shown(stack.held->process())) give(sink, stack, ProfileType::InUse, stack.live);
  }
}

uint64_t Ledger::sampling_bytes() const {
  return least_sampling_bytes << (blocks_ / blocks_per_doubling);
}

void Ledger::give(sampler::Sink& sink, const Stack& stack, ProfileType type, uint64_t bytes) {
  if (bytes == 0) return;
  sampler::RawSample sample = stack.held->sample();
  sample.type = type;
  sample.value = static_cast<int64_t>(bytes);
  sink.on_sample(sample);
}

}  // namespace wick::heap
