// Waits for ever on a condition, deep inside its own work.
#include <pthread.h>
#include <stdio.h>

#include "work.h"

static pthread_mutex_t pool = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;

NOINLINE void borrow_connection(void) {
  pthread_mutex_lock(&pool);
  puts("ready");
  fflush(stdout);
  pthread_cond_wait(&returned, &pool);
  KEEP_FRAME();
}

NOINLINE void handle_request(void) {
  borrow_connection();
  KEEP_FRAME();
}

int main(void) {
  handle_request();
  KEEP_FRAME();
}
