#include "sampler/late_walk.hpp"

#include <algorithm>

namespace wick::sampler {

void LateWalk::add_page(uint64_t address, std::span<const uint8_t> bytes) {
  std::vector<uint8_t>& page = pages_[address];
  if (bytes.size() > page.size()) page.assign(bytes.begin(), bytes.end());
}

bool LateWalk::continues(const wick_sample_record& sample) const {
  return sample.status == WICK_WALK_NEEDS_TABLE && sample.process.pid == record_.ids.pid &&
         sample.user_words == sample.chain_words + record_.stack_words;
}

wick_walk_status LateWalk::finish(const wick_process_key& process, std::vector<uint64_t>& frames) {
  enter(process);
  const wick_walk_status status = leave(walk::finish(*this, record_.walk, frames));
  // The stack itself was sound; the copy ran out before it did.
  const bool ran_out = status == WICK_WALK_UNREADABLE_STACK ||
                       (status == WICK_WALK_NO_UNWIND_INFO && record_.has_stack == 0);
  return ran_out ? WICK_WALK_NEEDS_TABLE : status;
}

bool LateWalk::read_heap(uint64_t address, std::span<uint8_t> into) {
  const std::pair place(address, into.size());
  if (const auto known = heap_.find(place); known != heap_.end()) {
    std::ranges::copy(known->second, into.begin());
    return true;
  }
  if (!ProcessCode::read_heap(address, into)) return false;
  heap_[place].assign(into.begin(), into.end());
  return true;
}

bool LateWalk::read(uint64_t address, std::span<uint8_t> into) {
  while (!into.empty()) {
    const uint64_t inside = address % WICK_PAGE_BYTES;
    const auto page = pages_.find(address - inside);
    if (page == pages_.end() || inside >= page->second.size()) return false;
    const size_t count = std::min<size_t>(into.size(), page->second.size() - inside);
    std::copy_n(&page->second[inside], count, into.begin());
    into = into.subspan(count);
    address += count;
  }
  return true;
}

}  // namespace wick::sampler
