// Works for argv[1] microseconds of every 10 ms or so, for ever: enough for a sample in most
// windows, at little cost. It keeps a copy of argv[2], if any, in each frame of its stack.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

NOINLINE void beat(long microseconds, const char* text) {
  char copy[256];
  snprintf(copy, sizeof copy, "%s", text);
  const clock_t end = clock() + microseconds;
  while (clock() < end) burn(10000);
  __asm__ volatile("" : : "r"(copy) : "memory");
}

int main(int argc, char** argv) {
  char copy[256];
  snprintf(copy, sizeof copy, "%s", argc > 2 ? argv[2] : "");
  while (1) {
    beat(atol(argv[1]), copy);
    // Uneven, so that it cannot stay out of step with the sampler.
    usleep(5000 + rand() % 10000);
  }
}
