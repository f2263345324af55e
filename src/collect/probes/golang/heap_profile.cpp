#include "golang/heap_profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/lru.hpp"
#include "golang/batches.hpp"
#include "profile/sample_weight.hpp"

namespace wick::golang {
namespace {

// runtime.bucket. Its stack and then a runtime.memRecord follow it.
struct BucketHeader {
  uint64_t next_in_table, next, type, hash, size, depth;
};

constexpr uint64_t heap_bucket_type = 1;
constexpr uint64_t max_bucket_depth = 1024;
constexpr uint64_t max_bucket_address = 1ULL << 53;
constexpr uint64_t max_object_bytes = 1ULL << 48;
// Keeps any sum of buckets within an int64_t.
constexpr double max_bytes_in_all = 0x1p62;
// memRecord.active, and the three cycles of memRecord.future.
constexpr size_t record_cycles = 4;

uint64_t record_bytes(const HeapLayout& layout) {
  return record_cycles * (layout.counts_bytes ? 32 : 16);
}

uint64_t bytes_before_record(uint64_t depth) {
  return sizeof(BucketHeader) + depth * sizeof(uint64_t);
}

// Of sampled objects.
struct Counts {
  uint64_t allocated = 0;
  uint64_t freed = 0;

  uint64_t live() const { return allocated - std::min(allocated, freed); }
};

struct Record {
  uint64_t size = 0;
  Counts published;
  Counts all;
  bool adds_up = true;  // one that is read while it changes may not
};

Record parse_record(const HeapLayout& layout, uint64_t depth, std::span<const uint8_t> bucket) {
  ByteReader reader(bucket);
  Record record{.size = reader.read<BucketHeader>().size};
  reader.skip(depth * sizeof(uint64_t));
  for (size_t cycle = 0; cycle < record_cycles; ++cycle) {
    const auto objects = reader.read<Counts>();
    if (cycle == 0) record.published = objects;
    record.all.allocated += objects.allocated;
    record.all.freed += objects.freed;
    if (layout.counts_bytes && reader.read<Counts>().allocated != objects.allocated * record.size) {
      record.adds_up = false;
    }
  }
  if (record.all.freed > record.all.allocated) record.adds_up = false;
  return record;
}

// Each processor fills a block of its own with buckets, so the list goes to and fro among a few
// pages at a time.
class HeaderReader {
 public:
  explicit HeaderReader(const runtime::Memory& memory) : memory_(memory) {}

  std::optional<BucketHeader> read(uint64_t address) {
    const uint64_t inside = address % sizeof(Page);
    if (inside + sizeof(BucketHeader) > sizeof(Page)) return memory_.read<BucketHeader>(address);
    const Page* page = pages_.find(address - inside);
    if (page == nullptr) {
      const auto fresh = memory_.read<Page>(address - inside);
      if (!fresh) return std::nullopt;
      page = &pages_.insert(address - inside, *fresh);
    }
    return ByteReader(std::span(*page).subspan(inside)).read<BucketHeader>();
  }

 private:
  using Page = std::array<uint8_t, 4096>;

  const runtime::Memory& memory_;
  Lru<uint64_t, Page> pages_{128};
};

Failure unfamiliar_heap(const ProcessView& target) {
  return unfamiliar(target.layout, "heap profile");
}

Failure sampling_is_off(const HeapLayout& layout) {
  if (layout.has_reader) {
    return fail(ErrorKind::Invalid,
                "it has turned Go's heap sampling off; do not set runtime.MemProfileRate or "
                "GODEBUG's memprofilerate to 0");
  }
  return fail(ErrorKind::Invalid,
              "it was linked without Go's heap sampling, as nothing in it reads the profile; add "
              "`func init() {{ runtime.MemProfile(nil, false) }}` and rebuild it");
}

}  // namespace

int64_t estimate_bytes(uint64_t count, uint64_t size, int64_t rate) {
  const auto each = static_cast<double>(size);
  // Samples fall on the bytes allocated as a Poisson process. A rate of 1 takes every object.
  const double chance = rate > 1 ? -std::expm1(-each / static_cast<double>(rate)) : 1;
  return static_cast<int64_t>(
      std::min(static_cast<double>(count) * each / chance, max_bytes_in_all));
}

GoStack bucket_stack(const ProcessView& target, std::span<const uint64_t> addresses) {
  const auto call_at = [&](uint64_t address) { return address - 1 - target.bias; };
  auto next = std::ranges::find_if(addresses, [&](uint64_t address) {
    const CallSite* site = target.sites.find(call_at(address));
    return site == nullptr || !site->in_runtime;
  });
  if (next == addresses.end()) next = addresses.begin();

  GoStack stack{.status = WICK_WALK_TRUNCATED};
  while (next != addresses.end()) {
    const elf::Address address = call_at(*next++);
    const CallSite* site = target.sites.find(address);
    if (site == nullptr) {
      stack.status = WICK_WALK_NEEDS_TABLE;
      break;
    }
    stack.frames.push_back(site->is_go ? address : 0);
    stack.status = site->is_root || site->switches_stack ? WICK_WALK_ROOT : WICK_WALK_TRUNCATED;
    // The callers of an inlined function may have entries of their own, and naming adds them
    // anyway.
    for (const elf::Address call : site->inlined_calls) {
      if (next != addresses.end() && call_at(*next) == call) ++next;
    }
  }
  return stack;
}

Result<HeapReading> HeapProfile::read(const ProcessView& target, TypeSet types, HeapLimits limits) {
  if (!target.layout.heap) return unfamiliar_heap(target);
  const HeapLayout& layout = *target.layout.heap;
  const auto rate = target.memory.read<int64_t>(target.bias + layout.rate);
  if (!rate) return unfamiliar_heap(target);
  if (*rate <= 0) return sampling_is_off(layout);
  TRY(list_new_buckets(target, layout, limits.buckets));
  if (!fits(target, layout)) return unfamiliar_heap(target);
  auto weights = weigh(target, layout, *rate);
  if (!weights) weights = weigh(target, layout, *rate);
  if (!weights) return unfamiliar_heap(target);
  for (const Weighed& added : weights->allocated) buckets_[added.bucket].reported += added.count;
  HeapReading reading;
  if (types.has(ProfileType::InUse)) {
    reading.in_use = with_stacks(target, std::move(weights->in_use), limits.stacks);
  }
  if (types.has(ProfileType::Alloc)) {
    reading.allocated = with_stacks(target, std::move(weights->allocated), limits.stacks);
  }
  return reading;
}

// Buckets are never freed or moved, and new ones go in front.
Result<> HeapProfile::list_new_buckets(const ProcessView& target, const HeapLayout& layout,
                                       size_t limit) {
  const auto too_many = [&] {
    refused_limit_ = std::max(refused_limit_, limit);
    return fail(ErrorKind::Invalid,
                "its heap profile has more stacks than the {} that Wick has room for; raise "
                "runtime.MemProfileRate, or lower GODEBUG's profstackdepth",
                limit);
  };
  if (refused_limit_ != 0 && limit <= refused_limit_) return too_many();
  const auto newest = target.memory.read<uint64_t>(target.bias + layout.buckets);
  if (!newest) return unfamiliar_heap(target);
  if (*newest == newest_) return {};
  HeaderReader headers(target.memory);
  std::vector<Bucket> added;
  for (uint64_t address = *newest; address != newest_;) {
    if (buckets_.size() + added.size() >= limit) return too_many();
    const auto header = address < max_bucket_address ? headers.read(address) : std::nullopt;
    if (!header || header->type != heap_bucket_type || header->depth > max_bucket_depth ||
        header->size == 0 || header->size > max_object_bytes) {
      return unfamiliar_heap(target);
    }
    added.push_back({address, header->depth, 0});
    address = header->next;
  }
  const auto is_before = [](const Bucket& a, const Bucket& b) { return a.address < b.address; };
  std::ranges::sort(added, is_before);
  std::vector<Bucket> merged(buckets_.size() + added.size());
  std::ranges::merge(buckets_, added, merged.begin(), is_before);
  buckets_ = std::move(merged);
  newest_ = *newest;
  return {};
}

// Buckets mostly lie side by side, so the least distance between two shows a record's real size.
bool HeapProfile::fits(const ProcessView& target, const HeapLayout& layout) const {
  bool touches = buckets_.empty();
  for (size_t index = 1; index < buckets_.size(); ++index) {
    const Bucket& before = buckets_[index - 1];
    const uint64_t end = before.address + bytes_before_record(before.depth) + record_bytes(layout);
    if (end > buckets_[index].address) return false;
    touches = touches || end == buckets_[index].address;
  }
  return touches || target.layout.is_known();
}

std::optional<HeapProfile::Weights> HeapProfile::weigh(const ProcessView& target,
                                                       const HeapLayout& layout,
                                                       int64_t rate) const {
  Weights weights;
  std::vector<Weighed> unpublished;
  bool has_published = false;
  size_t unreadable = 0;
  size_t doubtful = 0;
  double bytes_in_all = 0;
  const auto piece_at = [&](size_t index) {
    const Bucket& bucket = buckets_[index];
    return MemoryRange{bucket.address, bytes_before_record(bucket.depth) + record_bytes(layout)};
  };
  read_in_batches(target.memory, buckets_.size(), piece_at, [&](size_t index, auto bytes) {
    const Bucket& bucket = buckets_[index];
    const Record record = parse_record(layout, bucket.depth, bytes);
    if (record.size == 0) ++unreadable;
    if (record.size == 0) return;
    if (!record.adds_up) ++doubtful;
    const auto add = [&](std::vector<Weighed>& to, uint64_t count) {
      if (count == 0) return;
      to.push_back({index, count, estimate_bytes(count, record.size, rate),
                    allocation_weight(estimate_bytes(1, record.size, rate), rate)});
      bytes_in_all += static_cast<double>(to.back().bytes);
    };
    // Allocations are counted at once in a future cycle, so they need no garbage collection.
    // A read in the instant of publication may count a cycle twice, which later ones make up for.
    add(weights.allocated, record.all.allocated - std::min(record.all.allocated, bucket.reported));
    add(weights.in_use, record.published.live());
    has_published = has_published || record.published.allocated != 0;
    if (!has_published) add(unpublished, record.all.live());
  });
  if (unreadable > 0 || doubtful * 2 > buckets_.size() || bytes_in_all >= max_bytes_in_all) {
    return std::nullopt;
  }
  // As runtime.MemProfile does, for a program that has not collected garbage yet.
  if (!has_published) weights.in_use = std::move(unpublished);
  return weights;
}

Samples HeapProfile::with_stacks(const ProcessView& target, std::vector<Weighed> weighed,
                                 size_t limit) const {
  // The largest first, so that they are the ones to get the table's answers.
  const size_t kept = std::min(limit, weighed.size());
  const auto rest = weighed.begin() + static_cast<ptrdiff_t>(kept);
  std::ranges::nth_element(weighed, rest, std::greater(), &Weighed::bytes);
  std::ranges::sort(weighed.begin(), rest, std::greater(), &Weighed::bytes);
  Samples samples;
  std::vector<uint64_t> addresses;
  for (const auto [index, count, bytes, weight] : std::span(weighed).first(kept)) {
    addresses.resize(buckets_[index].depth);
    const bool is_read =
        read_words(target.memory, buckets_[index].address + sizeof(BucketHeader), addresses);
    samples.push_back(
        {is_read ? bucket_stack(target, addresses) : GoStack{.mark = unread_mark}, bytes, weight});
  }
  if (rest == weighed.end()) return samples;
  const auto add = [](int64_t sum, const Weighed& one) { return sum + one.bytes; };
  samples.push_back(
      {{.mark = smaller_mark}, std::accumulate(rest, weighed.end(), int64_t{0}, add)});
  return samples;
}

}  // namespace wick::golang
