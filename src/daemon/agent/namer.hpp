// Turns a window of addresses into profiles of named frames. The reporter's thread.
#pragma once

#include "agent/raw_window.hpp"
#include "agent/word_frames.hpp"
#include "symbolize/kernel.hpp"
#include "symbolize/native.hpp"

namespace wick::agent {

class Namer {
 public:
  Namer(std::unique_ptr<symbolize::NativeSymbolizer> native, int64_t period_ns)
      : native_(std::move(native)), period_ns_(period_ns) {}

  // Does the slow part of the first window's work, while that window is still open.
  void prepare() { kernel_.prepare(); }

  Window name(RawWindow raw);

  const symbolize::NativeCounters& counters() const { return native_->counters(); }

 private:
  using Folded = std::unordered_map<uint64_t, Frame>;  // words in code that several functions share

  void look_up(RawWindow& raw, WordFrames& names);
  void look_up_in_file(const RawFile& file, std::span<const uint64_t> words,
                       ProfileBuilder& builder, WordFrames& names, Folded& folded);
  void tell_apart(RawWindow& raw, const Folded& folded, WordFrames& names);

  std::unique_ptr<symbolize::NativeSymbolizer> native_;
  symbolize::KernelSymbolizer kernel_;
  int64_t period_ns_;
  size_t last_keys_ = 0;
};

}  // namespace wick::agent
