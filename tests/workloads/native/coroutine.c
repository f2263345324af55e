// Runs on a stack that makecontext set up.
#include <ucontext.h>

#include "work.h"

NOINLINE void spin(void) {
  burn(1000000);
}

NOINLINE void task(void) {
  for (;;) spin();
}

int main(void) {
  static char stack[1 << 16];
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&context, task, 0);
  return setcontext(&context);
}
