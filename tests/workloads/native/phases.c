// Uses a tenth of a core in one function, and after each SIGUSR1 in the next.
#include <signal.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t phase;

static void advance(int signal) {
  ++phase;
}

#define PHASE(name, number)                               \
  NOINLINE void name(void) {                              \
    while (phase == number) {                             \
      const clock_t end = clock() + CLOCKS_PER_SEC / 500; \
      while (clock() < end) burn(100000);                 \
      usleep(18000);                                      \
    }                                                     \
  }
PHASE(first_phase, 0)
PHASE(second_phase, 1)

int main(void) {
  // It must go on running while its own file cannot be read.
  mlockall(MCL_CURRENT);
  signal(SIGUSR1, advance);
  first_phase();
  second_phase();
  return 0;
}
