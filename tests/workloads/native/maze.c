// Deep stacks that never repeat, which is the most memory that a workload can cost a profiler.
#include <stdlib.h>

#include "work.h"

NOINLINE void left(int depth);
NOINLINE void right(int depth);

static inline __attribute__((always_inline)) void go_on(int depth) {
  if (depth == 0) {
    burn(200000);
  } else {
    (random() % 2 != 0 ? left : right)(depth - 1);
  }
}

void left(int depth) {
  go_on(depth);
  KEEP_FRAME();
}

void right(int depth) {
  go_on(depth);
  KEEP_FRAME();
}

int main(void) {
  for (;;) left(900);
}
