// Works to the clock, as a ticker does: in every argv[1] microseconds, a fifth of the time under
// on_beat and the rest under off_beat.
#include <stdlib.h>
#include <time.h>

#include "work.h"

static long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

NOINLINE void on_beat(long bar) {
  while (microseconds() % bar < bar / 5) burn(100);
}

NOINLINE void off_beat(long bar) {
  while (microseconds() % bar >= bar / 5) burn(100);
}

int main(int argc, char** argv) {
  const long bar = argc > 1 ? atol(argv[1]) : 1000000;
  for (;;) {
    on_beat(bar);
    off_beat(bar);
  }
}
