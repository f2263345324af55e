// Loads that each strain one type of profile. Every unit of work is one write(), so that /proc
// counts them. The first argument chooses the load.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int nowhere;
static int pipes[2][2];
static long steps_per_microsecond;

__attribute__((noinline)) static void take_steps(long steps) {
  for (unsigned long value = 1; steps-- > 0;) {
    value = value * 6364136223846793005UL + 1;
    __asm__ volatile("" : "+r"(value));
  }
}

static void work(long microseconds) {
  take_steps(microseconds * steps_per_microsecond);
}

static void calibrate(void) {
  const long steps = 200000000;
  const clock_t start = clock();
  take_steps(steps);
  steps_per_microsecond = steps / (clock() - start);
}

static void count_unit(int fd) {
  if (write(fd, "", 1) != 1) exit(1);
}

static void* relay(void* side) {
  for (char byte; read(pipes[side != NULL][0], &byte, 1) == 1;) {
    work(17);
    count_unit(pipes[side == NULL][1]);
  }
  return NULL;
}

// Two threads take turns on one CPU, so that every switch, and all that it costs, is in their way.
static void switch_often(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  pthread_t other;
  if (sched_setaffinity(0, sizeof one, &one) || pipe(pipes[0]) || pipe(pipes[1]) ||
      pthread_create(&other, NULL, relay, pipes)) {
    exit(1);
  }
  count_unit(pipes[0][1]);
  relay(NULL);
}

static void* rest(void* unused) {
  for (;;) pause();
  return unused;
}

static void keep_threads(void) {
  pthread_t thread;
  for (int i = 0; i < 1000; ++i) {
    if (pthread_create(&thread, NULL, rest, NULL)) exit(1);
  }
  for (;; count_unit(nowhere)) work(100);
}

static void touch_pages(void) {
  const size_t bytes = 256 << 10;
  for (;; count_unit(nowhere)) {
    char* pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) exit(1);
    for (size_t at = 0; at < bytes; at += 4096) pages[at] = 1;
    munmap(pages, bytes);
    work(1000);
  }
}

static void allocate(void) {
  for (;; count_unit(nowhere)) {
    void* volatile block = malloc(1000);
    work(20);
    free(block);
  }
}

int main(int count, char** arguments) {
  nowhere = open("/dev/null", O_WRONLY);
  if (count != 2 || nowhere < 0) return 2;
  calibrate();
  if (strcmp(arguments[1], "switches") == 0) switch_often();
  if (strcmp(arguments[1], "threads") == 0) keep_threads();
  if (strcmp(arguments[1], "pages") == 0) touch_pages();
  if (strcmp(arguments[1], "malloc") == 0) allocate();
  return 2;
}
