// Publishes OpenTelemetry's record of its thread's context, in a thread of a pool. With -DLIBRARY
// it is only the part that has the record, and with -DLOADER only the program that opens that.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#ifndef LOADER
struct record {
  uint8_t trace[16], span[8], is_valid, flags;
  uint16_t size;
  char attributes[18];
};

__thread struct record* otel_thread_ctx_v1;
#ifdef LARGE
__thread char too_large_for_the_static_block[1 << 16];
#endif
static volatile long sum;

#define SPIN(name)                                   \
  __attribute__((noipa)) void name(void) {           \
    for (int i = 0; i < 1000000; ++i) sum = sum + i; \
  }
SPIN(in_span)
SPIN(in_invalid_span)
SPIN(outside)

void* serve(void* unused) {
  pthread_setname_np(pthread_self(), "pricing-7");
  struct record record = {{0xab, [15] = 1}, {0xcd, [7] = 2}, 1, 1, 16, "\0\16planted-secret"};
  while (clock() < CLOCKS_PER_SEC) {
    record.is_valid = 1;
    otel_thread_ctx_v1 = &record;
    in_span();
    record.is_valid = 0;
    in_invalid_span();
    otel_thread_ctx_v1 = 0;
    outside();
  }
  return unused;
}
#endif

#ifndef LIBRARY
int main(int count, char** arguments) {
  void* library = dlopen(count > 1 ? arguments[1] : 0, RTLD_NOW);
  pthread_t thread;
  pthread_create(&thread, 0, dlsym(library, "serve"), 0);
  return pthread_join(thread, 0);
}
#endif
