#pragma once

#include <cstdio>
#include <ctime>

// Prints the thread's CPU time in a function whenever it enters or leaves one.
class Timer {
 public:
  explicit Timer(const char* name) : outer_(current_) { switch_to(name); }
  ~Timer() { switch_to(outer_); }

 private:
  static long now() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  }

  static void switch_to(const char* name) {
    if (current_ != nullptr) dprintf(1, "%ld %s\n", now() - since_, current_);
    current_ = name;
    since_ = now();
  }

  static inline thread_local const char* current_ = nullptr;
  static inline thread_local long since_ = 0;
  const char* outer_;
};
