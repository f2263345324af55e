// Allocates and frees 1 MiB every 50 ms. For each line that it reads, it keeps 8 MiB.
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

static void* volatile block;

NOINLINE void keep(void) {
  block = malloc(8 << 20);
}

int main(void) {
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  while (1) {
    block = malloc(1 << 20);
    free(block);
    char line;
    if (poll(&input, 1, 0) > 0 && read(STDIN_FILENO, &line, 1) == 1) keep();
    usleep(50000);
  }
}
