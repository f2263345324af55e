// Calls through code in anonymous memory, as a JIT does. With "frameless", that code keeps no frame
// pointer and leaves rubbish in its register. With "lost", it also hides how large its frame is.
#include <string.h>
#include <sys/mman.h>

#include "work.h"

NOINLINE void spin(void) {
  burn(1000000);
}

NOINLINE void stay(void) {
  for (;;) spin();
}

int main(int argc, char** argv) {
#ifdef __aarch64__
  static const unsigned codes[][8] = {
      // stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #48; ret
      {0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0},
      // The same with mov x29, #-1.
      {0xa9bd7bfd, 0x9280001d, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0},
      // And with sub sp, sp, x1 before the call, which never returns.
      {0xa9bd7bfd, 0x9280001d, 0xcb2163ff, 0xd63f0000},
  };
#else
  static const unsigned char codes[][16] = {
      // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
      {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3},
      // push %rbp; or $-1,%ebp; call *%rdi; pop %rbp; ret
      {0x55, 0x83, 0xcd, 0xff, 0xff, 0xd7, 0x5d, 0xc3},
      // The same with sub %rsi,%rsp before the call, which never returns.
      {0x55, 0x83, 0xcd, 0xff, 0x48, 0x29, 0xf4, 0xff, 0xd7, 0x0f, 0x0b},
  };
#endif
  const int way = argc == 1 ? 0 : strcmp(argv[1], "lost") == 0 ? 2 : 1;
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, codes[way], sizeof codes[way]);
  __builtin___clear_cache(page, (char*)page + sizeof codes[way]);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  for (;;) ((void (*)(void (*)(void), long))page)(way == 2 ? stay : spin, 32);
}
