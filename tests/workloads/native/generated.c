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
#ifdef __aarch64__
  // stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; ret
  static const unsigned framed[] = {0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0};
  // The same with mov x29, #-1.
  static const unsigned frameless[] = {0xa9bd7bfd, 0x9280001d, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0};
#else
  // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
  static const unsigned char framed[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  // push %rbp; or $-1,%ebp; call *%rdi; pop %rbp; ret
  static const unsigned char frameless[] = {0x55, 0x83, 0xcd, 0xff, 0xff, 0xd7, 0x5d, 0xc3};
#endif
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, argc > 1 ? frameless : framed, sizeof framed);
  __builtin___clear_cache(page, (char*)page + sizeof framed);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  for (;;) ((void (*)(void (*)(void)))page)(spin);
}
