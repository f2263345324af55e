// Names the frames that the chain walker reports. A code object is known by its address and its
// check, which forked workers share, so there is one of these for all the processes of a file.
// Keeps 24,000 frames, and 2,048 code objects of at most 4 KiB.
#pragma once

#include <array>

#include "base/flat_cache.hpp"
#include "runtime/name_pool.hpp"
#include "runtime/python/methods.hpp"

namespace wick::runtime::python {

struct CodeFrame {
  uint64_t code = 0;
  uint64_t check_and_offset = 0;
  uint64_t globals = 0;
};

class CodeNames {
 public:
  // For a frame of the interpreter's own, which a traceback would leave out.
  static constexpr uint64_t hidden = 0;

  // A word from `names`. Nothing if the code is no longer what was sampled.
  std::optional<uint64_t> name(const CodeFrame& frame, Objects& objects, Methods& methods,
                               NamePool& names);

  void forget_words() { words_.clear(); }

 private:
  struct Code {
    std::string name;  // empty for a hidden one
    std::string file;
    std::string line_table;
    uint32_t first_line = 0;
  };
  using Key = std::array<uint64_t, 2>;

  static std::optional<Code> read(const CodeFrame& frame, Objects& objects, Methods& methods);

  FlatCache<Key, uint64_t> words_{24'000};
  Lru<Key, Code, BytesHash> codes_{2048};
};

}  // namespace wick::runtime::python
