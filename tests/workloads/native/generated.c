// Calls through code in anonymous memory, as a JIT does. With an argument, that code keeps no
// frame pointer and leaves rubbish in its register.
#include <string.h>
#include <sys/mman.h>

#include "work.h"

NOINLINE void spin(void) {
  burn(1000000);
}

int main(int argc, char** argv) {
  (void)argv;
  // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
  static const unsigned char framed[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  // push %rbp; or $-1,%ebp; call *%rdi; pop %rbp; ret
  static const unsigned char frameless[] = {0x55, 0x83, 0xcd, 0xff, 0xff, 0xd7, 0x5d, 0xc3};
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, argc > 1 ? frameless : framed, sizeof framed);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  for (;;) ((void (*)(void (*)(void)))page)(spin);
}
