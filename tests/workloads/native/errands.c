// Three threads that wait, lock and allocate at random, in amounts that differ a hundredfold. After
// SIGUSR1 they also run `extra`, which does more of each than all the rest.

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

enum { THREADS = 3, KEPT = 64, PAGE = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile sig_atomic_t does_extra;
static __thread unsigned seed;
static __thread void* kept[2][KEPT];

static inline __attribute__((always_inline)) void errand(int scale, void** slots) {
  usleep(rand_r(&seed) % (100 * scale));
  pthread_mutex_lock(&lock);
  usleep(rand_r(&seed) % (50 * scale));
  pthread_mutex_unlock(&lock);

  void** slot = &slots[rand_r(&seed) % KEPT];
  free(*slot);
  *slot = malloc(1 + rand_r(&seed) % (PAGE * scale));

  const size_t bytes = PAGE * (1 + rand_r(&seed) % scale);
  void* fresh = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(fresh, 1, bytes);
  munmap(fresh, bytes);
}

NOINLINE void small(void) {
  errand(2, kept[0]);
}
NOINLINE void medium(void) {
  errand(20, kept[0]);
}
NOINLINE void large(void) {
  errand(200, kept[0]);
}
NOINLINE void extra(void) {
  errand(100, kept[1]);
}

static void* work(void* unused) {
  seed = (unsigned)(size_t)&seed;
  for (;;) {
    const int draw = rand_r(&seed) % 100;
    (draw < 80 ? small : draw < 97 ? medium : large)();
    if (does_extra) extra();
  }
  return unused;
}

static void change(int signal) {
  does_extra = signal;
}

int main(void) {
  signal(SIGUSR1, change);
  pthread_t thread;
  for (int i = 0; i < THREADS; ++i) pthread_create(&thread, NULL, work, NULL);
  puts("ready");
  fflush(stdout);
  for (;;) pause();
}
