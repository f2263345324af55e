// One running Go program, read through /proc. The collector's thread.
#pragma once

#include "golang/binary.hpp"
#include "golang/goroutines.hpp"
#include "golang/heap_profile.hpp"

namespace wick::golang {

struct Limits {
  GoroutineLimits goroutines;
  HeapLimits heap;
};

// A type that was not asked for has no samples. An error's message is a reason for the user.
struct Reading {
  Result<Samples> goroutines;
  Result<HeapReading> heap;
};

class GoProcess {
 public:
  // Unless it is new, what it allocated before the first reading belongs to no window.
  GoProcess(std::shared_ptr<Binary> binary, bool is_new)
      : binary_(std::move(binary)), needs_baseline_(!is_new) {}

  // Through any of its threads. Nothing before its runtime has started or after it has ended.
  std::optional<Reading> read(uint32_t tid, TypeSet types, const Limits& limits);

  void ask_for_baseline() { needs_baseline_ = true; }

  Binary& binary() const { return *binary_; }
  size_t buckets() const { return heap_.size(); }

 private:
  [[nodiscard]] Result<> attach(uint32_t tid);
  bool has_started(const Layout& layout) const;

  std::shared_ptr<Binary> binary_;
  std::optional<runtime::Memory> memory_;
  uint64_t bias_ = 0;
  HeapProfile heap_;
  bool needs_baseline_;
};

}  // namespace wick::golang
