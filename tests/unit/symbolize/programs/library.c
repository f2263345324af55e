/* C with aliases, an inlined function, a hidden neighbour, a PLT call and unsized assembly. */

#include <string.h>

volatile unsigned sink;

static inline __attribute__((always_inline)) void stir(unsigned value) {
  sink = sink * 31 + value;
}

void __lib_fetch(char* to, const char* from, size_t size) {
  memcpy(to, from, size);
  stir((unsigned)size);
}
void fetch(char*, const char*, size_t) __attribute__((weak, alias("__lib_fetch")));
void fetch64(char*, const char*, size_t) __attribute__((alias("__lib_fetch")));

static __attribute__((noinline, used)) void neighbour(unsigned count) {
  while (count-- > 0) stir(count);
}

__asm__(
    ".text\n"
    ".globl with_cfi\n.type with_cfi,@function\n"
    "with_cfi: .cfi_startproc\n nop\n nop\n nop\n ret\n .cfi_endproc\n"
    " nop\n nop\n nop\n ret\n"
    ".globl trampoline\n.type trampoline,@function\n"
    ".cfi_startproc\n .cfi_signal_frame\n nop\n"
    "trampoline: nop\n nop\n nop\n ret\n .cfi_endproc\n"
    ".globl bare\n.type bare,@function\n"
    "bare: nop\n nop\n nop\n ret\n");
