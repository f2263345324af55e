// Handles orders for 0.75 s of CPU time, a tenth of it in checksum. FACTOR multiplies that work.
#include <time.h>

#include "work.h"

#ifndef FACTOR
#define FACTOR 1
#endif

NOINLINE void checksum(void) {
  burn(10000 * FACTOR);
}

NOINLINE void parse(void) {
  burn(40000);
}

NOINLINE void price(void) {
  burn(30000);
}

NOINLINE void reply(void) {
  burn(20000);
}

int main(void) {
  // Counted in CPU time, so that a fast or a busy machine gives as many samples as any other.
  while (clock() < CLOCKS_PER_SEC * 3 / 4) {
    for (int order = 0; order < 50; ++order) {
      parse();
      checksum();
      price();
      reply();
    }
  }
}
