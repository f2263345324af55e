// Frames that compilers describe in unusual ways. It is only compiled.
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static int realigned(int size) {
  _Alignas(64) char aligned[64];
  char* dynamic = alloca(size);
  snprintf(aligned, sizeof(aligned), "%p", (void*)dynamic);
  return puts(aligned) + size;
}

__attribute__((noinline)) static int large(int index) {
  char buffer[100000];
  if (fgets(buffer, sizeof(buffer), stdin) == NULL) abort();
  return buffer[index];
}

int main(int count, char** arguments) {
  return realigned(count) + large(atoi(arguments[0]));
}
