// 70% of the time under heavy and 30% under light, through libc's qsort, on two threads.
#include <pthread.h>
#include <stdlib.h>

#include "work.h"

NOINLINE void spin(unsigned long rounds) {
  burn(rounds);
}

NOINLINE void heavy(unsigned long unit) {
  spin(7 * unit);
  KEEP_FRAME();
}

NOINLINE void light(unsigned long unit) {
  spin(3 * unit);
  KEEP_FRAME();
}

NOINLINE int compare(const void* a, const void* b) {
  // Rounds of uneven length do not fall in step with the sampler.
  const unsigned long unit = 50000 + rand() % 100000;
  heavy(unit);
  light(unit);
  return *(const int*)a - *(const int*)b;
}

NOINLINE void* serve(void* unused) {
  for (;;) {
    int values[] = {2, 1};
    qsort(values, 2, sizeof values[0], compare);
  }
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, serve, NULL);
  serve(NULL);
  KEEP_FRAME();
}
