// go:build callbacks

#include <pthread.h>

void waitInCallback(void);

void call_back(void) {
  waitInCallback();
}

static void* run(void* unused) {
  waitInCallback();
  return unused;
}

void call_back_from_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, run, 0);
}
