// Names that runtimes have read, each as a frame word. The collector's thread. Texts are cut at
// 1 KiB, and the owner clears the pool, and the runtimes' caches with it, once it is full at 4 MiB.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wick::runtime {

struct NamedFrame {
  std::string name;
  std::string file;
  uint32_t line = 0;

  auto operator<=>(const NamedFrame&) const = default;
};

class NamePool {
 public:
  // A word of the kind WICK_FRAME_NAMED, good until clear(). No word is ever given two meanings.
  uint64_t intern(std::string_view name, std::string_view file = {}, uint32_t line = 0);

  // Null for a word from before the last clear().
  const NamedFrame* find(uint64_t word) const;

  bool is_full() const;
  void clear();

 private:
  std::map<NamedFrame, uint64_t> words_;
  std::vector<const NamedFrame*> frames_;
  uint64_t first_id_ = 0;
  size_t bytes_ = 0;
};

}  // namespace wick::runtime
