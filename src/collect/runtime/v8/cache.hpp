// What has been read about functions, for all the processes that run one file. The collector's
// thread. Above 2 MiB, what goes unused for a minute is dropped, and everything at 16 MiB.
// Named frames are kept apart: 12,000 of them, with 2 MiB of words.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "base/flat_cache.hpp"
#include "base/lru.hpp"
#include "base/time.hpp"
#include "runtime/v8/positions.hpp"
#include "runtime/v8/script.hpp"

namespace wick::runtime::v8 {

struct Label {
  std::string name;  // as shown, with the file
  std::shared_ptr<const Script> script;
  uint32_t start_line = 0;
};

struct Inlining {
  Label function;
  SourceLocation call;
};

// A function's machine code.
struct Code {
  Value object = 0;
  uint64_t start = 0;
  uint64_t size = 0;
  bool is_interpreter = false;  // a copy of it, as --interpreted-frames-native-stack makes
  SourceLocations places;
  std::vector<Inlining> inlinings;

  bool holds(uint64_t address) const { return address - start < size; }
};

struct Function {
  Label label;
  SourceLocations places;  // by bytecode offset
  std::vector<Code> code;  // newest last
};

// The first word of a key is the process's.
using Key = std::array<uint64_t, 4>;

class Cache {
 public:
  using Words = std::vector<uint64_t>;
  using SharedScript = std::shared_ptr<const Script>;

  uint64_t new_process() { return ++processes_; }

  // Pointers are good until trim(), and that to a frame until the next call.
  const SharedScript* script(const Key& key) { return scripts_.find(key); }
  Function* function(const Key& key) { return functions_.find(key); }
  const Words* frame(const Key& key) { return frames_.find(key); }

  const SharedScript& add(const Key& key, SharedScript script);
  Function& add(const Key& key, Function function);
  void add(const Key& key, Words words);
  const Code& add(Function& function, Code code);

  // Whether one sample has added so much that nothing more should be read for it.
  bool is_overfull() const;

  void trim();
  void forget_frames();

 private:
  // Bytes limit these two, and not their count, so that no pointer goes bad during a sample.
  Lru<Key, SharedScript, BytesHash> scripts_{SIZE_MAX};
  Lru<Key, Function, BytesHash> functions_{SIZE_MAX};
  FlatCache<Key, Words> frames_{12'000};
  size_t frame_bytes_ = 0;  // added since frames_ was last empty
  size_t bytes_ = 0;        // of the rest
  uint64_t processes_ = 0;
  SteadyTime swept_at_ = steady_now();
};

}  // namespace wick::runtime::v8
