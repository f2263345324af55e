// Leaks for ever, from a process or thread that is hard to keep probes on.
//   family fork | exec-from-thread | end-main-thread   after a line on standard input
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void* volatile kept;

__attribute__((noinline, noclone)) void* leak(void* unused) {
  for (;;) {
    kept = malloc(65536);
    usleep(5000);
  }
  return unused;
}

static void* exec_again(void* program) {
  execl(program, program, "leak", NULL);
  abort();
}

int main(int count, char** arguments) {
  const char* how = arguments[count - 1];
  pthread_t thread;
  if (strcmp(how, "leak") == 0) leak(NULL);
  getchar();
  if (strcmp(how, "fork") == 0 && fork() == 0) leak(NULL);
  if (strcmp(how, "exec-from-thread") == 0) pthread_create(&thread, NULL, exec_again, arguments[0]);
  if (strcmp(how, "end-main-thread") == 0) {
    pthread_create(&thread, NULL, leak, NULL);
    pthread_exit(NULL);
  }
  pause();
  return 0;
}
