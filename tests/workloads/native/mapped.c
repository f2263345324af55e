// A JIT with a perf map. It prints the address of its code, and runs it without end. With an
// argument, it first names that code in its map, and then runs it for 300 ms.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

NOINLINE void spin(void) {
  burn(1000000);
}

int main(int argc, char** argv) {
  // enter $0,$0; call *%rdi; leave; ret
  static const unsigned char code[] = {0xc8, 0, 0, 0, 0xff, 0xd7, 0xc9, 0xc3};
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  memcpy(page, code, sizeof code);
  dprintf(STDOUT_FILENO, "%p\n", page);
  if (argc > 1) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE* map = fopen(path, "w");
    if (!map || fprintf(map, "%p 8 %s\n", page, argv[1]) < 0 || fclose(map) != 0) return 1;
    ualarm(300000, 0);
  }
  for (;;) ((void (*)(void (*)(void)))page)(spin);
}
