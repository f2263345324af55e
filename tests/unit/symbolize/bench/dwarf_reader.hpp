// What dwarf_cost asks of each reader that it compares.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "debuginfo/dwarf/frames.hpp"

namespace wick::bench {

// The function and the calls inlined into it, outermost first. Only the inlined ones are named,
// since the worker takes the first name from the symbol table.
using Frames = decltype(std::declval<debuginfo::dwarf::FrameFinder>().frames_at(0, false));

class DwarfReader {
 public:
  virtual ~DwarfReader() = default;

  // One request to the worker.
  virtual void read(std::span<const uint64_t> sorted,
                    const std::function<void(const Frames&)>& visit) = 0;

  // What it has written to a temporary file.
  virtual uint64_t scratch_bytes() const { return 0; }
};

// Unless it `stays_open`, it frees all that it holds after each request.
std::unique_ptr<DwarfReader> make_libdw_reader(int fd, bool stays_open);

}  // namespace wick::bench
