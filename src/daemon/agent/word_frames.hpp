// The frames for each kernel address of one window, and each word that no runtime has named. The
// two cannot collide, since kernel addresses have every bit of a word's kind set. The reporter's
// thread.
#pragma once

#include <tsl/robin_map.h>

#include <span>
#include <vector>

#include "base/hash.hpp"
#include "profile/frame.hpp"

namespace wick::agent {

class WordFrames {
 public:
  explicit WordFrames(size_t expected_keys) { runs_.reserve(expected_keys); }

  size_t size() const { return runs_.size(); }

  // Whether the key is new.
  bool expect(uint64_t key) { return runs_.try_emplace(key).second; }

  // From the outermost.
  void set(uint64_t key, std::span<const FrameId> frames) {
    runs_[key] = {static_cast<uint32_t>(ids_.size()), static_cast<uint32_t>(frames.size())};
    ids_.insert(ids_.end(), frames.begin(), frames.end());
  }
  void set(uint64_t key, FrameId frame) { set(key, {&frame, 1}); }

  // For code that several functions share, of which that caller meant this one.
  void set_callee(uint64_t caller, uint64_t key, FrameId frame) { callees_[{caller, key}] = frame; }

  void append(uint64_t caller, uint64_t key, std::vector<FrameId>& stack) const {
    if (!callees_.empty()) {
      if (const auto meant = callees_.find({caller, key}); meant != callees_.end())
        return stack.push_back(meant->second);
    }
    const auto [first, count] = runs_.at(key);
    for (uint32_t index = first; index < first + count; ++index) stack.push_back(ids_[index]);
  }

 private:
  struct Run {
    uint32_t first = 0;
    uint32_t count = 0;
  };

  tsl::robin_map<uint64_t, Run, BytesHash> runs_;
  std::vector<FrameId> ids_;
  tsl::robin_map<std::array<uint64_t, 2>, FrameId, BytesHash> callees_;
};

}  // namespace wick::agent
