// Handles orders for 0.75 s of CPU time, a tenth of it in checksum. FACTOR multiplies that work.
#include <stdlib.h>
#include <time.h>

#include "work.h"

#ifndef FACTOR
#define FACTOR 1
#endif

static unsigned long size;

NOINLINE void checksum(void) {
  burn(size * FACTOR);
}

NOINLINE void parse(void) {
  burn(4 * size);
}

NOINLINE void price(void) {
  burn(3 * size);
}

NOINLINE void reply(void) {
  burn(2 * size);
}

int main(void) {
  // Counted in CPU time, so that a fast or a busy machine gives as many samples as any other.
  while (clock() < CLOCKS_PER_SEC * 3 / 4) {
    for (int order = 0; order < 50; ++order) {
      // Orders of uneven size do not fall in step with the sampler.
      size = 5000 + rand() % 10000;
      parse();
      checksum();
      price();
      reply();
    }
  }
}
