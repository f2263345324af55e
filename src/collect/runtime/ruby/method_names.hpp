// Names the frames that Ruby's chain walker reports. Forked workers share their code's addresses
// and checks, so there is one of these for all the processes of a file. Keeps 24,000 frames and
// 4,096 methods.
#pragma once

#include "base/flat_cache.hpp"
#include "runtime/interleave.hpp"
#include "runtime/ruby/objects.hpp"

namespace wick::runtime::ruby {

class MethodNames {
 public:
  // A word from `names`. Nothing if the code is no longer what was sampled.
  std::optional<uint64_t> name(const ChainFrame& frame, Objects& objects, NamePool& names);

  void forget_words() { words_.clear(); }

 private:
  struct Method {
    std::string name;
    std::string file;
    uint64_t body = 0;
    uint32_t instructions = 0;
    uint32_t first_line = 0;
  };
  using Key = std::array<uint64_t, 4>;  // the words of a frame

  static Method read(const Key& key, Objects& objects);

  FlatCache<Key, uint64_t> words_{24'000};
  Lru<Key, Method, BytesHash> methods_{4096};
};

}  // namespace wick::runtime::ruby
