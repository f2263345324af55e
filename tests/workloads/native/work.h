// What the C workloads share. Each runs until it is killed, unless it says otherwise.
#pragma once

#define NOINLINE __attribute__((noinline))

// After a call, so that the compiler cannot turn it into a jump and lose the caller's frame.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static inline __attribute__((always_inline)) void burn(unsigned long rounds) {
  unsigned long state = 1;
  for (unsigned long i = 0; i < rounds; ++i) {
    state = state * 6364136223846793005UL + 1;
    __asm__ volatile("" : "+r"(state));
  }
}
