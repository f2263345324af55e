// Wakes every argv[1] milliseconds and works for about half a millisecond.
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

NOINLINE void work(void) {
  burn(400000);
}

int main(int argc, char** argv) {
  const long pause = atol(argv[1]) * 1000;
  srandom(getpid());
  while (argc == 2) {
    usleep(pause / 2 + random() % pause);
    work();
  }
  return 2;
}
