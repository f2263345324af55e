// Frames written out by hand. `expect "RULE"` names the rule of the instruction after it.
.macro expect rule
"expect \rule #\@":
.endm

.macro function name
  .p2align 4
  .type \name, %function
\name:
.endm

  .arch armv8.3-a
  .text
  .globl _start
function _start
  expect "root"
  mov x29, #0
  mov x30, #0
  bl signed
  bl with_alloca
  bl before_table
  bl large_frame
  bl probed_frame
  bl shrink_wrapped
  bl with_switch
  bl link_in_register
  bl like_clone
  bl inconsistent
  bl calls_noreturn
  expect "root"
  bl never_returns

function leaf
  expect "sp+0 ra=x30"
  ret

function never_returns
  b never_returns

function signed
  paciasp
  expect "sp+0 ra=x30"
  stp x29, x30, [sp, #-32]!
  expect "sp+32 ra-24 fp-32"
  mov x29, sp
  expect "x29+32 ra-24 fp-32"
  bl leaf
  ldp x29, x30, [sp], #32
  expect "sp+0 ra=x30"
  retaa

function with_alloca
  stp x29, x30, [sp, #-16]!
  mov x29, sp
  cbz x0, 1f
  sub sp, sp, x0
1:
  expect "x29+16 ra-8 fp-16"
  bl leaf
  mov sp, x29
  ldp x29, x30, [sp], #16
  expect "sp+0 ra=x30"
  ret

function large_frame
  mov x12, #0x10
  movk x12, #0x10, lsl #16
  sub sp, sp, x12
  expect "sp+1048592 ra=x30"
  str x30, [sp]
  expect "sp+1048592 ra-1048592"
  bl leaf
  ldr x30, [sp]
  add sp, sp, #0x10
  add sp, sp, #0x100, lsl #12
  expect "sp+0 ra=x30"
  ret

function probed_frame
  sub x12, sp, #0x80, lsl #12
1:
  expect "x12+524288 ra=x30"
  sub sp, sp, #0x10, lsl #12
  str xzr, [sp, #1024]
  cmp sp, x12
  b.ne 1b
  expect "sp+524288 ra=x30"
  add sp, sp, #0x80, lsl #12
  ret

function shrink_wrapped
  cbz x0, 1f
  stp x19, x30, [sp, #-16]!
  expect "sp+16 ra-8"
  bl never_returns
1:
  expect "sp+0 ra=x30"
  ret

function with_switch
  stp x29, x30, [sp, #-48]!
  mov x29, x1
  br x0
  expect "sp+48 ra-40 fp-48"
  bl leaf
  b 1f
  expect "sp+48 ra-40 fp-48"
  br x1
1:
  ldp x29, x30, [sp], #48
  ret

function link_in_register
  mov x15, x30
  expect "sp+0 ra=x15"
  bl leaf
  ret x15

function like_clone
  svc #0
  cbz x0, 1f
  expect "sp+0 ra=x30"
  ret
1:
  ldp x1, x0, [sp], #16
  expect "root"
  blr x1
  svc #0
  udf #0

function inconsistent
  expect "unknown"
  cbz x0, 1f
  sub sp, sp, #16
1:
  ret

function calls_noreturn
  stp x29, x30, [sp, #-16]!
  bl never_returns
// Only ever called through a pointer.
  expect "sp+0 ra=x30"
  stp x29, x30, [sp, #-64]!
  expect "sp+64 ra-56 fp-64"
  bl leaf
  ldp x29, x30, [sp], #64
  ret

function before_table
  stp x29, x30, [sp, #-16]!
  mov x29, sp
  bl leaf
1:
  ldp x29, x30, [sp], #16
  ret

// Constants that happen to read as a call and as branches, between two that are no instructions.
  .inst 0x06000000
  expect "unknown"
  tbz x24, #58, 2f
  b 1b
  bl 3f
  .inst 0x06000000

// Only ever called through a pointer.
  stp x29, x30, [sp, #-128]!
3:
  bl leaf
2:
  expect "sp+128 ra-120 fp-128"
  bl leaf
  ldp x29, x30, [sp], #128
  ret

function like_plt
  expect "sp+0 ra=x30"
  adrp x16, leaf
  ldr x17, [x16]
  expect "sp+0 ra=x30"
  br x17

function like_sigreturn
  nop
  expect "signal"
  mov x8, #139
  expect "signal"
  svc #0

function described_at_calls
  .cfi_startproc
  sub sp, sp, #48
  expect "sp+48 ra=x30"
  stp x29, x30, [sp, #32]
  add x29, sp, #32
  .cfi_def_cfa x29, 16
  .cfi_offset x30, -8
  .cfi_offset x29, -16
  expect "x29+16 ra-8 fp-16"
  bl leaf
  ldp x29, x30, [sp, #32]
  expect "sp+48 ra-8 fp-16"
  add sp, sp, #48
  expect "sp+0 ra=x30"
  ret
  .cfi_endproc

function like_resolver
  .cfi_startproc
  expect "sp+16 ra=x30"
  nop
  .cfi_rel_offset x30, 8
  stp x8, x9, [sp, #-208]!
  .cfi_adjust_cfa_offset 208
  expect "sp+224 ra-8"
  bl never_returns
  .cfi_endproc

function described_and_signed
  .cfi_startproc
  paciasp
  .cfi_negate_ra_state
  mov x15, x30
  .cfi_register x30, x15
  expect "sp+0 ra=x15"
  nop
  // Relative to the length of SVE's vectors.
  .cfi_escape 0x0f, 0x06, 0x8f, 0x00, 0x92, 0x2e, 0x00, 0x22
  expect "unsupported"
  retaa
  .cfi_endproc
