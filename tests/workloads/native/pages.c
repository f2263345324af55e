// Touches 64 MiB in each of several ways, some of which add no memory. Prints by how many bytes
// each one raised the anonymous and shared memory of the process.
#define _GNU_SOURCE
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define BYTES (64L << 20)
#define HUGE_PAGE (2L << 20)
#define PAGE 4096
#define KEEP __attribute__((noinline, noclone))
#define EACH_PAGE(at) for (long at = 0; at < BYTES; at += PAGE)

static volatile char* fresh(int flags, int file, int advice) {
  char* memory = mmap(NULL, BYTES + HUGE_PAGE, PROT_READ | PROT_WRITE,
                      flags | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
  if (memory == MAP_FAILED) abort();
  if (file < 0) memory += -(uintptr_t)memory % HUGE_PAGE;
  madvise(memory, BYTES, advice);
  return memory;
}

static volatile char* small_pages(void) {
  return fresh(MAP_PRIVATE, -1, MADV_NOHUGEPAGE);
}

KEEP void write_small_pages(void) {
  volatile char* memory = small_pages();
  EACH_PAGE(at) memory[at] = 1;
}

KEEP void write_huge_pages(void) {
  volatile char* memory = fresh(MAP_PRIVATE, -1, MADV_HUGEPAGE);
  EACH_PAGE(at) memory[at] = 1;
}

KEEP void write_shared_pages(void) {
  volatile char* memory = fresh(MAP_SHARED, -1, MADV_NOHUGEPAGE);
  EACH_PAGE(at) memory[at] = 1;
}

KEEP void populate(void) {
  fresh(MAP_PRIVATE | MAP_POPULATE, -1, MADV_NORMAL);
}

KEEP void read_into_fresh_pages(void) {
  char* memory = (char*)small_pages();
  const int zeros = open("/dev/zero", O_RDONLY);
  for (long at = 0; at < BYTES; at += HUGE_PAGE) {
    if (read(zeros, memory + at, HUGE_PAGE) < 0) abort();
  }
}

KEEP void read_zero_pages(void) {
  volatile char* memory = small_pages();
  EACH_PAGE(at) memory[at];
}

static sigjmp_buf after_fault;
static void on_fault(int signal) {
  siglongjmp(after_fault, signal);
}

KEEP void hit_a_guard_page(void) {
  volatile char* guard = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, on_fault);
  for (volatile long count = 0; count < BYTES / PAGE; ++count) {
    if (sigsetjmp(after_fault, 1) == 0) *guard = 1;
  }
}

// Fills the page cache, with a little memory given back after each write.
KEEP void use_a_file(void) {
  static char block[16 * PAGE];
  const int file = open(".", O_TMPFILE | O_RDWR, 0600);
  volatile char* spare = small_pages();
  for (long at = 0; at < BYTES; at += sizeof block) {
    if (at % HUGE_PAGE == 0) *spare = 1;
    if (write(file, block, sizeof block) < 0) abort();
    madvise((char*)spare, PAGE, MADV_DONTNEED);
  }
  volatile char* memory = fresh(MAP_SHARED, file, MADV_NORMAL);
  EACH_PAGE(at) memory[at];
}

static long resident(void) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  long total = 0;
  for (long kib; fgets(line, sizeof line, status);) {
    if (sscanf(line, "RssAnon: %ld", &kib) || sscanf(line, "RssShmem: %ld", &kib)) total += kib;
  }
  fclose(status);
  return total << 10;
}

#define MEASURE(function)                            \
  do {                                               \
    const long before = resident();                  \
    function();                                      \
    printf(#function " %ld\n", resident() - before); \
  } while (0)

int main(void) {
  MEASURE(write_small_pages);
  MEASURE(read_zero_pages);
  MEASURE(write_huge_pages);
  MEASURE(hit_a_guard_page);
  MEASURE(write_shared_pages);
  MEASURE(populate);
  MEASURE(use_a_file);
  MEASURE(read_into_fresh_pages);
  return 0;
}
