// The texts that the kernel has sent, by the words that wick_text gave for them. The kernel sends
// each again in every period in which it is used, so two periods' are kept, of 2 MiB each at most.
// The collector's thread.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace wick::runtime {

class Texts {
 public:
  void add(uint64_t word, std::string_view text, uint32_t period) {
    constexpr size_t most_bytes = 2 << 20;
    constexpr size_t entry_bytes = 96;
    if (period > period_ || bytes_ > most_bytes) {
      old_ = std::exchange(young_, {});
      period_ = period;
      bytes_ = 0;
    }
    if (young_.emplace(word, text).second) bytes_ += text.size() + entry_bytes;
  }

  // Good until the next add().
  const std::string* find(uint64_t word) const {
    for (const Generation* each : {&young_, &old_}) {
      if (const auto found = each->find(word); found != each->end()) return &found->second;
    }
    return nullptr;
  }

 private:
  using Generation = tsl::robin_map<uint64_t, std::string>;

  Generation young_;
  Generation old_;
  size_t bytes_ = 0;  // of the young
  uint32_t period_ = 0;
};

}  // namespace wick::runtime
