// Unusual frames, one kind per argument.
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

NOINLINE void spin(void) {
  burn(1000000);
}

NOINLINE void descend(long depth) {
  if (depth > 1) {
    descend(depth - 1);
  } else {
    for (;;) spin();
  }
  KEEP_FRAME();
}

NOINLINE void on_signal(int number) {
  (void)number;
  spin();
  KEEP_FRAME();
}

NOINLINE void interrupted(void) {
  for (;;) burn(1000000);
}

NOINLINE void take_signals(int flags) {
  static char other_stack[1 << 16];
  const stack_t stack = {.ss_sp = other_stack, .ss_size = sizeof other_stack};
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = flags};
  const struct itimerval every = {{0, 3000}, {0, 3000}};
  sigaltstack(&stack, NULL);
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &every, NULL);
  interrupted();
  KEEP_FRAME();
}

NOINLINE void ignore_signal(int number) {
  (void)number;
}

NOINLINE void raise_signals(void) {
  signal(SIGUSR1, ignore_signal);
  for (;;) raise(SIGUSR1);
}

NOINLINE void read_clock(void) {
  struct timespec now;
  for (;;) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

NOINLINE void read_zeros(void) {
  static char block[1 << 16];
  const int zero = open("/dev/zero", O_RDONLY);
  while (read(zero, block, sizeof block) > 0) continue;
}

NOINLINE void call_library(void) {
  for (unsigned seed = 1;;) rand_r(&seed);
}

NOINLINE void realigned(size_t size) {
  _Alignas(128) char aligned[256];
  char* variable = alloca(size);
  __asm__ volatile("" : : "r"(aligned), "r"(variable) : "memory");
  spin();
  KEEP_FRAME();
}

NOINLINE void large_frame(void) {
  char untouched[1 << 20];
  __asm__ volatile("" : : "r"(untouched) : "memory");
  for (;;) realigned(100 + (size_t)rand() % 100);
}

NOINLINE void* outlive_main(void* unused) {
  usleep(100000);
  descend(1);
  return unused;
}

NOINLINE void* do_nothing(void* unused) {
  return unused;
}

NOINLINE void start_threads(void) {
  for (pthread_t thread;;) {
    pthread_create(&thread, NULL, do_nothing, NULL);
    pthread_join(thread, NULL);
  }
}

int main(int argc, char** argv) {
  const char* kind = argc > 1 ? argv[1] : "";
  pthread_t thread;
  if (strcmp(kind, "deep") == 0) descend(atol(argv[2]));
  if (strcmp(kind, "signal") == 0) take_signals(0);
  if (strcmp(kind, "signal-stack") == 0) take_signals(SA_ONSTACK);
  if (strcmp(kind, "signal-storm") == 0) raise_signals();
  if (strcmp(kind, "vdso") == 0) read_clock();
  if (strcmp(kind, "syscall") == 0) read_zeros();
  if (strcmp(kind, "plt") == 0) call_library();
  if (strcmp(kind, "realigned") == 0) large_frame();
  if (strcmp(kind, "threads") == 0) start_threads();
  if (strcmp(kind, "main-exits") == 0) {
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
  }
  return 2;
}
