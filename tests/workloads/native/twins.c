// Two functions with the same code, of which the first never runs.
#include "work.h"

NOINLINE void archive(void) {
  burn(1000000);
}

NOINLINE void encrypt_rows(void) {
  burn(1000000);
}

NOINLINE void directly(void) {
  encrypt_rows();
  KEEP_FRAME();
}

NOINLINE void by_pointer(void) {
  static void (*volatile const work)(void) = encrypt_rows;
  work();
  KEEP_FRAME();
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) archive();
  for (;;) {
    directly();
    by_pointer();
  }
}
