// Sleeps with its stack pointer in a page of the file argv[1] that it has never touched, so that
// whoever reads its stack has to fault that page in.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int file = open(argv[1], O_RDONLY);
  char* stack = mmap(0, 8192, PROT_READ, MAP_PRIVATE, file, 0);
  close(file);
  __asm__ volatile("mov %0, %%rsp; 1: mov %1, %%eax; syscall; jmp 1b" ::"r"(stack), "i"(SYS_pause));
}
