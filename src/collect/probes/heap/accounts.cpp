#include "heap/accounts.hpp"

#include <utility>

#include "profile/sample_weight.hpp"

namespace wick::heap {
namespace {

constexpr uint64_t least_sampling_bytes = 32 << 10;
constexpr size_t blocks_per_doubling = WICK_MAX_BLOCKS / 8;

}  // namespace

void Accounts::open(uint64_t tag, std::shared_ptr<sampler::HeldStack> stack) {
  accounts_[tag].stack = std::move(stack);
}

void Accounts::begin_round() {
  for (auto& [tag, account] : accounts_) account.live = 0;
  blocks_ = 0;
}

void Accounts::count(const wick_block& block) {
  ++blocks_;
  const auto found = accounts_.find(block.stack);
  if (found != accounts_.end()) found->second.live += block.weight;
}

std::optional<Accounts::Settlement> Accounts::settle(uint64_t tag, uint64_t total,
                                                     uint64_t squares) {
  const auto found = accounts_.find(tag);
  if (found == accounts_.end()) return std::nullopt;
  Account& account = found->second;
  const uint64_t new_bytes = total - std::exchange(account.allocated, total);
  const uint64_t typical = squares / std::max<uint64_t>(total >> 10, 1) << 10;
  account.weight =
      allocation_weight(static_cast<int64_t>(typical), static_cast<int64_t>(sampling_bytes()));
  // A total of 0 belongs to a stack that the kernel has sent and is about to count.
  Settlement settlement{account.stack, new_bytes, account.weight,
                        new_bytes == 0 && account.live == 0 && total != 0};
  if (settlement.is_closed) accounts_.erase(found);
  return settlement;
}

uint64_t Accounts::sampling_bytes() const {
  return least_sampling_bytes << (blocks_ / blocks_per_doubling);
}

}  // namespace wick::heap
