// Uses argv[1] milliseconds of CPU in a function named by -DWORK, then executes the rest of its
// arguments, if any. As a shared library it offers `run`.
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

#ifndef WORK
#define WORK work
#endif

NOINLINE void WORK(long milliseconds) {
  const clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);
  while (clock() < end) burn(100000);
}

NOINLINE void run(long milliseconds) {
#ifdef STACK_BYTES
  volatile char locals[STACK_BYTES];
  for (int i = 0; i < STACK_BYTES; ++i) locals[i] = 1;
#endif
  WORK(milliseconds);
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  run(atol(argv[1]));
  return argc > 2 ? execv(argv[2], argv + 2) : 0;
}
