// Any number of stacks as about 20,000 that have the same shares. One thread.
#pragma once

#include <random>

#include "query/functions/frames.hpp"

namespace wick::query {

struct Call {
  FunctionId function = 0;
  uint32_t line = 0;
};

class StackSample {
 public:
  struct Stack {
    std::vector<Call> calls;  // from the root; no interpreter's, if it ran any function
    int64_t value = 0;
  };

  // `functions` and `roles` are by frame, and `values` by stack.
  void add(const Names& names, const StackTable& table, std::span<const int64_t> values,
           std::span<const FunctionId> functions, std::span<const Role> roles);

  const std::vector<Stack>& stacks() const { return stacks_; }

  // What one of its stacks may stand for. 0 if it has them all.
  int64_t stride() const { return stride_; }

 private:
  int64_t draw(int64_t value);

  std::vector<Stack> stacks_;
  size_t seen_ = 0;
  int64_t total_ = 0;
  int64_t stride_ = 0;
  std::mt19937_64 random_;  // always with one seed, so that an answer does not change
};

}  // namespace wick::query
