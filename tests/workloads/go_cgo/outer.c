#include "../native/work.h"

void goCallback(void);

NOINLINE void c_spin(void) {
  burn(1000000);
}

NOINLINE void c_outer(void) {
  c_spin();
  goCallback();
  KEEP_FRAME();
}
