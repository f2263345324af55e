// Moves its own code to anonymous memory, as programs do for huge pages. With an argument it moves
// only the pages in the middle.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define PAGE (unsigned long)getpagesize()
#define ON_ITS_OWN_PAGE __attribute__((aligned(16384), noinline, no_reorder))

extern char _start[], etext[];

ON_ITS_OWN_PAGE void spin(void) {
  burn(1000000);
}

ON_ITS_OWN_PAGE void serve(void) {
  for (;;) spin();
}

ON_ITS_OWN_PAGE void last(void) {}

int main(int argc, char** argv) {
  (void)argv;
  const uintptr_t start = (uintptr_t)(argc > 1 ? (char*)spin : _start) & -PAGE;
  const size_t size = (((uintptr_t)(argc > 1 ? (char*)last : etext) + PAGE - 1) & -PAGE) - start;
  void* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, (void*)start, size);
  __builtin___clear_cache(copy, (char*)copy + size);
  mprotect(copy, size, PROT_READ | PROT_EXEC);
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED) return 1;
  serve();
  KEEP_FRAME();
}
