// Works for a moment, and then ends as its argument says: fault, abort, thread, handled or hoard.
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static sigjmp_buf recovery;
static char* volatile nowhere;

__attribute__((noinline)) void warm_up(void) {
  while (clock() < CLOCKS_PER_SEC / 3) {
  }
}

__attribute__((noinline)) void read_header(void) {
  *nowhere = 1;
}

__attribute__((noinline)) void* parse_order(void* unused) {
  read_header();
  __asm__ volatile("");
  return unused;
}

__attribute__((noinline)) void keep_receipts(void) {
  for (;;) nowhere = memset(malloc(1 << 16), 1, 1 << 16);
}

static void recover(int signal) {
  siglongjmp(recovery, signal);
}

int main(int count, char** arguments) {
  const char* how = arguments[count - 1];
  warm_up();
  if (strcmp(how, "abort") == 0) abort();
  if (strcmp(how, "hoard") == 0) keep_receipts();
  if (strcmp(how, "thread") == 0) {
    pthread_t thread;
    pthread_create(&thread, NULL, parse_order, NULL);
    pthread_join(thread, NULL);
  }
  if (strcmp(how, "handled") == 0) signal(SIGSEGV, recover);
  if (sigsetjmp(recovery, 1) == 0) parse_order(NULL);
  return 0;
}
