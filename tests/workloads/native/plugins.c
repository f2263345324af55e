// Loads and unloads two builds of job.c in turn, which land at the same address, and then ends.
#include <dlfcn.h>

#include "work.h"

static inline __attribute__((always_inline)) void use(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  ((void (*)(long))dlsym(library, "run"))(30);
  dlclose(library);
}

NOINLINE void use_first(const char* path) {
  use(path);
  KEEP_FRAME();
}

NOINLINE void use_second(const char* path) {
  use(path);
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  for (int round = 0; round < 15 && argc == 3; ++round) {
    use_first(argv[1]);
    use_second(argv[2]);
  }
  return 0;
}
