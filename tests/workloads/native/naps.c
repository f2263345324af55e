// naps COUNT sleeps that many times for about a third of a second, and works for 400 us after each.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

NOINLINE void stir(void) {
  const clock_t end = clock() + 400 * CLOCKS_PER_SEC / 1000000;
  while (clock() < end) burn(1000);
}

int main(int argc, char** argv) {
  for (long nap = 0; argc > 1 && nap < atol(argv[1]); ++nap) {
    usleep(300000 + rand() % 50000);
    stir();
  }
  return 0;
}
