// The ledger's arithmetic, apart from the kernel's maps: what each stack has allocated since it was
// last asked, and what it still holds. The collector's thread.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "wick/heap_abi.h"

namespace wick::sampler {
class HeldStack;
}

namespace wick::heap {

class Accounts {
 public:
  struct Account {
    std::shared_ptr<sampler::HeldStack> stack;
    uint64_t allocated = 0;  // bytes that settle() has reported
    uint64_t live = 0;
    int64_t weight = 0;  // of one of its samples
  };

  struct Settlement {
    std::shared_ptr<sampler::HeldStack> stack;
    uint64_t new_bytes = 0;
    int64_t weight = 0;
    bool is_closed = false;  // it was idle, and the kernel's count must go too
  };

  void open(uint64_t tag, std::shared_ptr<sampler::HeldStack> stack);

  // A round counts every live block, and then settles each stack's total so far.
  void begin_round();
  void count(const wick_block& block);
  // Nothing while the stack's sample is still in the ring buffer.
  std::optional<Settlement> settle(uint64_t tag, uint64_t total, uint64_t squares = 0);

  const std::unordered_map<uint64_t, Account>& by_tag() const { return accounts_; }

  // A power of two, which grows as the table of blocks fills.
  uint64_t sampling_bytes() const;

 private:
  std::unordered_map<uint64_t, Account> accounts_;
  size_t blocks_ = 0;
};

}  // namespace wick::heap
