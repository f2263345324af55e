#include "heap/ledger.hpp"

#include <bpf/bpf.h>

namespace wick::heap {
namespace {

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

void give(sampler::Sink& sink, sampler::HeldStack& stack, ProfileType type, uint64_t bytes,
          int64_t weight) {
  if (bytes == 0) return;
  sampler::RawSample sample = stack.sample();
  sample.type = type;
  sample.value = static_cast<int64_t>(bytes);
  sample.weight = weight;
  sink.on_sample(sample);
}

}  // namespace

void Ledger::add_stack(uint64_t tag, const sampler::RawSample& sample) {
  accounts_.open(tag, host_.stores().held.hold(sample));
}

void Ledger::settle(sampler::Sink& sink, const Filter& is_kept, const Filter& is_shown) {
  accounts_.begin_round();
  for_each_entry<wick_block_key, wick_block>(maps_.blocks, [&](const auto& key, const auto& block) {
    if (is_kept(key.process)) {
      accounts_.count(block);
    } else {
      bpf_map_delete_elem(maps_.blocks, &key);
    }
  });

  for_each_entry<uint64_t, wick_allocated>(maps_.allocated, [&](uint64_t tag, const auto& sum) {
    const auto settled = accounts_.settle(tag, sum.bytes, sum.squares);
    if (!settled) return;
    if (is_shown(settled->stack->process()))
      give(sink, *settled->stack, ProfileType::Alloc, settled->new_bytes, settled->weight);
    if (settled->is_closed) bpf_map_delete_elem(maps_.allocated, &tag);
  });
}

void Ledger::give_live(sampler::Sink& sink, const Filter& is_shown) {
  for (const auto& [tag, account] : accounts_.by_tag()) {
    if (is_shown(account.stack->process()))
      give(sink, *account.stack, ProfileType::InUse, account.live, account.weight);
  }
}

}  // namespace wick::heap
