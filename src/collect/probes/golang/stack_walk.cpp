#include "golang/stack_walk.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace wick::golang {
namespace {

// runtime.newproc1 leaves a few words free above the first frame.
constexpr uint64_t max_bytes_above_root = 128;
// On arm64 a signal handler pushes the link register before it injects a call.
constexpr uint64_t injected_call_bytes = 16;

// Most stacks fit one read, and a large frame is stepped over.
class StackWords {
 public:
  StackWords(const runtime::Memory& memory, uint64_t end, int64_t& budget)
      : memory_(memory), end_(end), budget_(budget) {}

  // 0 if it cannot be read.
  uint64_t at(uint64_t address) {
    uint64_t word = 0;
    if (address >= end_ || end_ - address < sizeof word) return 0;
    if (address < start_ || address - start_ + sizeof word > size_) {
      budget_ -= read_cost;
      start_ = address;
      size_ = std::min<uint64_t>(end_ - address, bytes_.size());
      if (!memory_.read(start_, std::span(bytes_).first(size_))) return size_ = 0;
    }
    std::memcpy(&word, &bytes_[address - start_], sizeof word);
    return word;
  }

 private:
  const runtime::Memory& memory_;
  uint64_t end_;
  int64_t& budget_;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
  std::array<uint8_t, 4096> bytes_{};
};

void step_to_caller(const CallSite& site, bool has_link_register, StackWords& words, Parked& at) {
  if (!has_link_register) {
    at.sp += site.frame_bytes + sizeof at.pc;
    at.pc = words.at(at.sp - sizeof at.pc);
    return;
  }
  at.pc = site.frame_bytes == 0 && at.link != 0 ? at.link : words.at(at.sp);
  at.sp += site.frame_bytes;
  at.link = site.is_injected ? words.at(at.sp) : 0;
  if (site.is_injected) at.sp += injected_call_bytes;
}

wick_walk_status walk_frames(const ProcessView& target, Parked at, int64_t& budget,
                             std::vector<elf::Address>& frames) {
  StackWords words(target.memory, at.stack_end, budget);
  for (bool is_return = true; frames.size() < WICK_MAX_FRAMES; --budget) {
    elf::Address address = at.pc - target.bias - (is_return ? 1 : 0);
    const CallSite* site = target.sites.find(address);
    // No call returns to an entry. The runtime put it there: for a goroutine that has yet to run,
    // or up to Go 1.20 for a switch of stacks.
    if (is_return && site != nullptr && site->precedes_entry) site = target.sites.find(++address);
    if (site == nullptr) return WICK_WALK_NEEDS_TABLE;
    if (!site->is_go) return WICK_WALK_BAD_ADDRESS;
    frames.push_back(address);
    if (site->is_root) {
      return at.stack_end - at.sp <= max_bytes_above_root ? WICK_WALK_ROOT : WICK_WALK_BAD_ADDRESS;
    }
    if (site->frame_bytes < 0) return WICK_WALK_NO_UNWIND_INFO;
    step_to_caller(*site, target.layout.has_link_register, words, at);
    if (at.pc == 0) return WICK_WALK_UNREADABLE_STACK;
    is_return = !site->is_injected;
  }
  return WICK_WALK_TRUNCATED;
}

}  // namespace

GoStack walk_stack(const ProcessView& target, Parked at, int64_t& budget) {
  GoStack stack;
  stack.status = walk_frames(target, at, budget, stack.frames);
  return stack;
}

}  // namespace wick::golang
