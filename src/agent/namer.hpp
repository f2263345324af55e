// Turns a window of addresses into profiles of named frames. The reporter's thread.
#pragma once

#include "agent/raw_window.hpp"
#include "symbolize/kernel.hpp"
#include "symbolize/native.hpp"

namespace wick::agent {

class Namer {
 public:
  Namer(std::unique_ptr<symbolize::NativeSymbolizer> native, int64_t period_ns)
      : native_(std::move(native)), period_ns_(period_ns) {}

  Window name(const RawWindow& raw);

 private:
  // By frame word or kernel address; the two cannot collide, since kernel addresses have every
  // bit of a frame's kind set.
  using Names = std::unordered_map<uint64_t, std::vector<symbolize::SourceFrame>>;

  Names look_up(const RawWindow& raw);
  void look_up_in_file(const sampler::MappedFile* file, std::span<const uint64_t> frames,
                       Names& names);
  Profile build(const StackCounts& counts, const Names& names) const;

  std::unique_ptr<symbolize::NativeSymbolizer> native_;
  symbolize::KernelSymbolizer kernel_;
  int64_t period_ns_;
};

}  // namespace wick::agent
