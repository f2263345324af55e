// The fuzzer's input: a stopped thread, and the memory that walking and naming its stack read.
#pragma once

#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "wick/walk_state.h"

namespace wick::fuzz {

struct Extent {
  uint64_t address = 0;
  uint64_t size = 0;

  auto operator<=>(const Extent&) const = default;
};

// Scraps of a process's memory.
struct Scraps {
  std::map<uint64_t, std::string> bytes;  // by address
  std::vector<Extent> reads;              // the parts that were asked for, without their margins

  // A read that starts in a scrap and runs past it ends in zeros, so that a length can grow.
  bool read(uint64_t address, std::span<uint8_t> into) const;
};

struct Snapshot {
  std::string runtime_file;  // empty for a native program
  uint64_t runtime_base = 0;
  wick_walk start{};
  std::map<uint64_t, wick_code> code;  // by address
  Scraps at_attach;
  Scraps at_sample;
};

std::string encode(const Snapshot& snapshot);
Snapshot decode(std::string_view bytes);

// Changes one register, rule or value that was read.
void mutate(Snapshot& snapshot, std::minstd_rand& random);

}  // namespace wick::fuzz
