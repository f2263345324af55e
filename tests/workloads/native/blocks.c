// Keeps 32 MiB through each of the allocator's functions, and nothing through `returned`.
//   blocks [wait]   first waits for a breakpoint of x86-64 in the allocator
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT 512
#define BYTES 65536
#define KEEP __attribute__((noinline, noclone))

static void* volatile kept;

KEEP void by_malloc(void) {
  kept = malloc(BYTES);
}

KEEP void by_calloc(void) {
  // A block that was used before must be cleared, which ends calloc another way.
  kept = malloc(BYTES);
  free(kept);
  kept = calloc(BYTES / 16, 16);
}

KEEP void by_realloc(void) {
  kept = malloc(BYTES / 2);
  kept = realloc(kept, BYTES);
}

KEEP void by_realloc_of_nothing(void) {
  kept = NULL;
  kept = realloc(kept, BYTES);
}

KEEP void by_failed_realloc(void) {
  volatile size_t too_much = SIZE_MAX / 2;
  kept = malloc(BYTES);
  if (realloc(kept, too_much) != NULL) abort();
}

KEEP void by_aligned_alloc(void) {
  kept = aligned_alloc(4096, BYTES);
}

KEEP void by_posix_memalign(void) {
  void* block;
  if (posix_memalign(&block, 256, BYTES) != 0) abort();
  kept = block;
}

KEEP void returned(void) {
  by_calloc();
  free(kept);
  by_realloc();
  free(kept);
  by_aligned_alloc();
  free(kept);
  by_posix_memalign();
  free(kept);
}

int main(int count, char** arguments) {
  if (count > 1) {
    const void* volatile last_to_be_probed = (const void*)posix_memalign;
    while (!memchr(last_to_be_probed, 0xcc, 32)) usleep(1000);
    usleep(100000);
  }
  for (int i = 0; i < COUNT; ++i) {
    by_malloc();
    by_calloc();
    by_realloc();
    by_realloc_of_nothing();
    by_failed_realloc();
    by_aligned_alloc();
    by_posix_memalign();
    returned();
  }
  return 0;
}
