// Unwind rules for code that a JIT has made, inferred from the process's memory and given to the
// kernel one address at a time. The collector's thread.
// Limits: the rules of 64 pieces of 8 KiB are kept, and inference takes 1% of a core after 1 s.
#pragma once

#include "base/budget.hpp"
#include "base/hash.hpp"
#include "base/lru.hpp"
#include "runtime/memory.hpp"
#include "sandbox/reader.hpp"
#include "unwind/chunk.hpp"
#include "wick/abi.h"

namespace wick::sampler {

class GeneratedRules {
 public:
  GeneratedRules(int map, sandbox::Reader& reader) : map_(map), reader_(reader) {}

  // WICK_RULE_UNKNOWN where the code proves nothing, or cannot be read.
  wick_rule find(const runtime::Memory& memory, const wick_mapping& mapping, uint64_t address);

 private:
  // Null if it cannot be had now.
  const unwind::Chunk* table_of(const runtime::Memory& memory, const wick_mapping& mapping,
                                uint64_t piece);

  int map_;
  sandbox::Reader& reader_;
  Budget budget_{100, std::chrono::seconds(1)};
  Lru<std::array<uint64_t, 2>, unwind::Chunk, BytesHash> tables_{64};  // by address and contents
};

}  // namespace wick::sampler
