#include "golang/goroutines.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "golang/batches.hpp"
#include "golang/stack_walk.hpp"

namespace wick::golang {
namespace {

constexpr uint64_t max_goroutines = 1 << 28;
constexpr size_t sampled_run = 64;
constexpr int reading_attempts = 3;
// In the units of walk_stack.
constexpr int64_t budget_per_walk = 192;

// Offsets in runtime.g that are the same in every release.
constexpr uint64_t g_stack_low = 0;
constexpr uint64_t g_stack_high = 8;
constexpr uint64_t g_saved_sp = 56;
constexpr uint64_t g_saved_pc = 64;
constexpr uint64_t g_saved_self = 72;

enum class State : uint8_t { Invalid, Ended, Running, Parked, InSystemCall };

// By the constants _Gidle to _Gdeadextra in runtime2.go.
State state_of(uint32_t status) {
  constexpr uint32_t being_scanned = 0x1000;
  using enum State;
  constexpr std::array states = {Ended, Parked,  Running, InSystemCall, Parked, Invalid,
                                 Ended, Invalid, Running, Parked,       Parked, Ended};
  status &= ~being_scanned;
  return status < states.size() ? states[status] : Invalid;
}

struct Goroutine {
  State state = State::Invalid;
  uint64_t creator = 0;
  uint64_t start = 0;
  Parked at;  // zeros unless its stack is at rest

  bool is_at_rest() const { return state >= State::Parked; }
};

uint64_t goroutine_bytes(const GoroutineLayout& layout) {
  return layout.start + sizeof(uint64_t);
}

Goroutine parse_goroutine(const GoroutineLayout& layout, uint64_t address,
                          std::span<const uint8_t> bytes) {
  if (bytes.size() != goroutine_bytes(layout)) return {};
  const auto word = [bytes](uint64_t offset) {
    return ByteReader(bytes.subspan(offset)).read<uint64_t>();
  };
  Goroutine found{state_of(static_cast<uint32_t>(word(layout.status))), word(layout.creator),
                  word(layout.start)};
  if (found.state == State::Ended) return found;
  if (word(g_saved_self) != address) return {};
  if (!found.is_at_rest()) return found;
  const uint64_t end = word(g_stack_high);
  const Parked at = word(layout.syscall_sp) != 0
                        ? Parked{word(layout.syscall_sp + 8), word(layout.syscall_sp), 0, end}
                        : Parked{word(g_saved_pc), word(g_saved_sp), word(layout.saved_link), end};
  // Its fields were read while they changed, or are not where they should be.
  if (at.sp < word(g_stack_low) || at.sp > end) return {};
  found.at = at;
  return found;
}

struct Listing {
  std::vector<uint64_t> addresses;  // ascending
  double scale = 1;
};

std::optional<Listing> try_listing(const ProcessView& target, const GoroutineLayout& layout,
                                   size_t limit) {
  // In this order, the array is at least as long as the count.
  const auto count = target.memory.read<uint64_t>(target.bias + layout.count);
  const auto array = target.memory.read<uint64_t>(target.bias + layout.array);
  if (!count || !array || *count == 0 || *count > max_goroutines) return std::nullopt;
  const size_t runs = *count <= limit ? 1 : std::max<size_t>(limit / sampled_run, 1);
  const size_t run = *count <= limit ? *count : std::min(sampled_run, limit);
  Listing listing{std::vector<uint64_t>(runs * run),
                  static_cast<double>(*count) / static_cast<double>(runs * run)};
  for (size_t index = 0; index < runs; ++index) {
    const uint64_t from = *array + *count * index / runs * sizeof(uint64_t);
    const auto into = std::span(listing.addresses).subspan(index * run, run);
    if (!read_words(target.memory, from, into)) return std::nullopt;
  }
  // An array that has been outgrown is garbage.
  if (target.memory.read<uint64_t>(target.bias + layout.array) != array) return std::nullopt;
  std::ranges::sort(listing.addresses);
  return listing;
}

// Goroutines that look alike without a read of their stacks.
struct Likeness {
  uint64_t creator, start, pc, depth;

  auto operator<=>(const Likeness&) const = default;
};

struct Group {
  Likeness likeness{};
  std::vector<uint64_t> members;
  size_t quota = 0;
  std::vector<int64_t*> walked;  // the count that each walk led to; null if it is left out
};

class Counter {
 public:
  Counter(const ProcessView& target, const GoroutineLayout& layout, size_t walks)
      : target_(target),
        layout_(layout),
        walks_(walks),
        budget_(static_cast<int64_t>(walks) * budget_per_walk) {}

  // False unless nearly everything listed is a goroutine.
  bool sort_into_groups(std::span<const uint64_t> addresses) {
    std::map<Likeness, std::vector<uint64_t>> alike;
    size_t invalid = 0;
    const auto piece_at = [&](size_t index) {
      return MemoryRange{addresses[index], goroutine_bytes(layout_)};
    };
    read_in_batches(target_.memory, addresses.size(), piece_at, [&](size_t index, auto bytes) {
      Goroutine one = parse_goroutine(layout_, addresses[index], bytes);
      if (one.state == State::Invalid && invalid < max_rereads)
        one = read(addresses[index], before_);
      if (one.state == State::Invalid) ++invalid;
      if (one.state <= State::Ended) return;
      Likeness likeness{one.creator, one.start, one.at.pc, one.at.stack_end - one.at.sp};
      if (alike.size() >= max_groups && !alike.contains(likeness)) likeness = unlike;
      alike[likeness].push_back(addresses[index]);
      ++live_;
    });
    for (auto& [likeness, members] : alike) groups_.push_back({likeness, std::move(members)});
    std::ranges::sort(groups_, std::greater(),
                      [](const Group& group) { return group.members.size(); });
    return live_ > 0 && invalid * 16 <= live_;
  }

  // One of every group before a second of any, so that the budget is never spent on one kind.
  // False if the stacks do not bear out a layout that was only assumed.
  bool walk() {
    std::vector<Group*> open;
    for (Group& group : groups_) {
      const size_t size = group.members.size();
      group.quota = std::clamp<size_t>(size * walks_ / live_, 1, size);
      if (group.likeness.pc != 0) open.push_back(&group);
    }
    for (size_t turn = 0; !open.empty() && budget_ > 0; ++turn) {
      for (Group* group : open) {
        if (budget_ <= 0) break;
        const uint64_t address = group->members[turn * group->members.size() / group->quota];
        group->walked.push_back(count_of(stack_of(address, group->likeness), group->likeness));
      }
      std::erase_if(open, [turn](const Group* group) { return group->quota == turn + 1; });
    }
    return target_.layout.is_known() || (whole_ > 0 && broken_ * 16 <= whole_);
  }

  Samples take_samples(double scale) {
    for (Group& group : groups_) {
      if (group.walked.empty()) {
        const auto mark = group.likeness.pc == 0 ? running_mark : unread_mark;
        group.walked.push_back(count_of(marked(group.likeness, mark), group.likeness));
      }
      const size_t size = group.members.size();
      const size_t walked = group.walked.size();
      for (size_t index = 0; index < walked; ++index) {
        if (group.walked[index] == nullptr) continue;
        *group.walked[index] += static_cast<int64_t>((size + index) / walked);
      }
    }
    Samples samples;
    while (!counts_.empty()) {
      auto entry = counts_.extract(counts_.begin());
      samples.push_back({std::move(entry.key()),
                         std::llround(static_cast<double>(entry.mapped()) * scale),
                         std::llround(std::ceil(scale))});
    }
    return samples;
  }

 private:
  static constexpr size_t max_groups = 8192;
  static constexpr size_t max_rereads = 64;
  // All that fits no group. Its members' stacks are sampled like any others.
  static constexpr Likeness unlike{0, 0, 1, 0};

  Goroutine read(uint64_t address, std::vector<uint8_t>& bytes) {
    budget_ -= read_cost;
    bytes.resize(goroutine_bytes(layout_));
    return target_.memory.read(address, bytes) ? parse_goroutine(layout_, address, bytes)
                                               : Goroutine{};
  }

  GoStack stack_of(uint64_t address, const Likeness& likeness) {
    for (int attempt = 0; attempt < reading_attempts; ++attempt) {
      const Goroutine one = read(address, before_);
      if (one.state == State::Ended) break;
      if (!one.is_at_rest()) continue;
      GoStack stack = walk_stack(target_, one.at, budget_);
      // g.trackingSeq lies in these bytes and counts the times that it has stopped running, so a
      // return to the same place shows too. A system call may go uncounted.
      if (!read(address, after_).is_at_rest() || after_ != before_) continue;
      // One copy takes its bytes in any order, and may pair a new status with the old count.
      if (!target_.memory.read(address, after_) || after_ != before_) continue;
      if (one.state == State::InSystemCall && walk_stack(target_, one.at, budget_) != stack)
        continue;
      if (stack.status == WICK_WALK_ROOT) ++whole_;
      if (stack.status > WICK_WALK_TRUNCATED) ++broken_;
      stack.creator = creator_at(one.creator);
      return stack;
    }
    return marked(likeness, changed_mark);
  }

  GoStack marked(const Likeness& likeness, std::string_view mark) {
    GoStack stack{.creator = creator_at(likeness.creator), .mark = mark};
    const CallSite* start = target_.sites.find(likeness.start - target_.bias);
    if (start != nullptr && start->is_entry) stack.frames = {likeness.start - target_.bias};
    return stack;
  }

  // 0 for those that the runtime created, such as the main one.
  elf::Address creator_at(uint64_t return_address) {
    const elf::Address address = return_address - 1 - target_.bias;
    const CallSite* site = target_.sites.find(address);
    return site != nullptr && site->is_go && !site->in_runtime ? address : 0;
  }

  // Null for one of the runtime's own, unless it is running the program's code, as finalizers do.
  int64_t* count_of(GoStack stack, const Likeness& likeness) {
    const CallSite* start = target_.sites.find(likeness.start - target_.bias);
    const auto in_runtime = [this](elf::Address address) {
      const CallSite* site = target_.sites.find(address);
      return site != nullptr && site->in_runtime;
    };
    const auto own = std::ranges::find_if_not(stack.frames, in_runtime);
    if (own != stack.frames.end()) {
      // Or runtime.gopark would be the leaf of nearly all. Go's profile drops them too, as text.
      stack.frames.erase(stack.frames.begin(), own);
    } else if (start != nullptr && start->is_go && !start->starts_program) {
      return nullptr;
    }
    return &counts_[std::move(stack)];
  }

  const ProcessView& target_;
  const GoroutineLayout& layout_;
  size_t walks_;
  int64_t budget_;
  size_t live_ = 0;
  size_t whole_ = 0;
  size_t broken_ = 0;
  std::vector<Group> groups_;  // the largest first
  std::map<GoStack, int64_t> counts_;
  std::vector<uint8_t> before_, after_;
};

}  // namespace

Result<Samples> read_goroutines(const ProcessView& target, GoroutineLimits limits) {
  const auto doubt = [&] { return unfamiliar(target.layout, "list of goroutines"); };
  if (!target.layout.goroutines) return doubt();
  const GoroutineLayout& layout = *target.layout.goroutines;
  std::optional<Listing> listing;
  for (int attempt = 0; attempt < reading_attempts && !listing; ++attempt) {
    listing = try_listing(target, layout, limits.listed);
  }
  if (!listing) return doubt();
  Counter counter(target, layout, limits.walked);
  if (!counter.sort_into_groups(listing->addresses) || !counter.walk()) return doubt();
  return counter.take_samples(listing->scale);
}

}  // namespace wick::golang
