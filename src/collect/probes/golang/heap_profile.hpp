// Follows the heap profile that one process's runtime keeps: its list of buckets, one for each
// stack and size of object. One thread. Holds 16 bytes for each bucket, up to the caller's limit.
#pragma once

#include "golang/reading.hpp"
#include "profile/types.hpp"

namespace wick::golang {

struct HeapLimits {
  size_t buckets = 262144;  // with more there is no answer, since no part stands for the rest
  size_t stacks = 8192;     // of each type; the smaller ones are added up under one mark
};

struct HeapReading {
  Samples allocated;  // since the last reading, or since the process began
  Samples in_use;     // as the garbage collector last published it
};

class HeapProfile {
 public:
  // Gives the samples of the types wanted. An error's message is a reason to show to the user.
  [[nodiscard]] Result<HeapReading> read(const ProcessView& target, TypeSet types,
                                         HeapLimits limits = {});

  size_t size() const { return buckets_.size(); }

 private:
  struct Bucket {
    uint64_t address : 53;
    uint64_t depth : 11;
    uint64_t reported;  // sampled objects
  };
  struct Weighed {
    size_t bucket;
    uint64_t count;
    int64_t bytes;
    int64_t weight;  // of one of them
  };
  struct Weights {
    std::vector<Weighed> allocated, in_use;
  };

  [[nodiscard]] Result<> list_new_buckets(const ProcessView& target, const HeapLayout& layout,
                                          size_t limit);
  bool fits(const ProcessView& target, const HeapLayout& layout) const;
  std::optional<Weights> weigh(const ProcessView& target, const HeapLayout& layout,
                               int64_t rate) const;
  Samples with_stacks(const ProcessView& target, std::vector<Weighed> weighed, size_t limit) const;

  std::vector<Bucket> buckets_;  // by address
  uint64_t newest_ = 0;
  size_t refused_limit_ = 0;  // the list is known to be longer
};

// The bytes that `count` sampled objects stand for, as runtime/pprof estimates them.
int64_t estimate_bytes(uint64_t count, uint64_t size, int64_t rate);

// From the return addresses in a bucket, with the runtime's own leaves dropped as pprof drops them.
GoStack bucket_stack(const ProcessView& target, std::span<const uint64_t> addresses);

}  // namespace wick::golang
