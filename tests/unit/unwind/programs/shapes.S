# Frames written out by hand. `expect "RULE"` names the rule of the instruction after it.
.macro expect rule
"expect \rule #\@":
.endm

.macro function name
  .p2align 4
  .type \name, @function
\name:
.endm

  .text
  .globl _start
function _start
  expect "root"
  xor %ebp, %ebp
  mov %rsp, %rdi
  and $-16, %rsp
  call with_alloca
  call realigned
  call large_frame
  call calls_noreturn
  call with_switch
  call like_vfork
  call like_clone
  call aligned_through_rbx
  call inconsistent
  expect "root"
  call never_returns

# Reached only through a pointer, straight after a call that does not return.
  expect "rsp+8"
  push %rbx
  expect "rsp+16 aux-16"
  call leaf
  pop %rbx
  jmp leaf

function leaf
  expect "rsp+8"
  ret

function never_returns
  ud2

function with_alloca
  push %rbp
  mov %rsp, %rbp
  push %rbx
  push %rax
  test %edi, %edi
  jz 1f
  sub %rdi, %rsp
1:
  expect "rbp+16 fp-16 aux-24"
  call leaf
  mov -8(%rbp), %rbx
  leave
  expect "rsp+8"
  ret

function realigned
  lea 8(%rsp), %r10
  and $-32, %rsp
  expect "r10+0"
  push -8(%r10)
  push %rbp
  mov %rsp, %rbp
  push %r10
  push %rbx
  sub %rdi, %rsp
  expect "*rbp-8 fp@rbp+0 aux@rbp-16"
  call leaf
  lea -16(%rbp), %rsp
  pop %rbx
  pop %r10
  pop %rbp
  expect "r10+0"
  lea -8(%r10), %rsp
  expect "rsp+8"
  ret

function large_frame
  lea -0x8000(%rsp), %r11
1:
  sub $0x1000, %rsp
  expect "r11+32776"
  orq $0, (%rsp)
  cmp %r11, %rsp
  jne 1b
  sub $8, %rsp
  expect "rsp+32784"
  call leaf
  add $0x8008, %rsp
  ret

function calls_noreturn
  test %edi, %edi
  jz 1f
  push %rax
  push %rdi
  push %rsi
  expect "rsp+32"
  call *%rdx
1:
  expect "rsp+8"
  ret

function with_switch
  push %rbp
  sub $16, %rsp
  mov %rdi, %rbp
  jmp *(%rsi,%rdi,8)
  expect "rsp+32 fp-16"
  call leaf
  jmp 1f
  expect "rsp+32 fp-16"
  inc %eax
1:
  add $16, %rsp
  pop %rbp
  ret

function like_vfork
  pop %rdx
  mov $58, %eax
  expect "rsp+0 ra=rdx"
  syscall
  push %rdx
  expect "rsp+8"
  jmp leaf

function like_clone
  mov $56, %eax
  syscall
  test %eax, %eax
  jnz 1f
  xor %ebp, %ebp
  pop %rdi
  expect "root"
  call *%r9
  hlt
1:
  expect "rsp+8"
  ret

function aligned_through_rbx
  push %rbx
  mov %rsp, %rbx
  and $-64, %rsp
  expect "rbx+16 aux-16"
  call leaf
  mov %rbx, %rsp
  pop %rbx
  ret

function inconsistent
  test %edi, %edi
  jz 1f
  push %rax
1:
  expect "unknown"
  ret

# The cold part of some function far away.
  .p2align 4
  mov %rbx, %rdi
  expect "unknown"
  call leaf
  call never_returns

  .p2align 4
  expect "signal"
  nop
  expect "signal"
  mov $15, %rax
  syscall

  .p2align 4
  expect "root"
  nop
  mov %rbx, %rsp
  mov (%rsp), %rdi
  test %rdi, %rdi
  hlt

function described
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  .cfi_remember_state
  pop %rbp
  .cfi_def_cfa_offset 8
  .cfi_restore %rbp
  expect "rsp+8"
  ret
  .cfi_restore_state
  expect "rsp+16 fp-16"
  cld
  .cfi_register %rbx, %r12
  expect "rsp+16 fp-16 aux=lost"
  cld
  # cfa = *(rsp + 8 + r9 * 8) + 8
  .cfi_escape 0x0f, 10, 0x77, 8, 0x79, 0, 0x38, 0x1e, 0x22, 0x06, 0x23, 8
  .cfi_restore %rbx
  expect "*rsp+8+8*r9 arg+8 fp-16"
  cld
  # cfa = ~rsp
  .cfi_escape 0x0f, 3, 0x77, 0, 0x20
  expect "unsupported"
  cld
  .cfi_def_cfa %rsp, 8
  .cfi_undefined %rip
  expect "root"
  ret
  .cfi_endproc

# Marked as a signal frame, but not laid out by the kernel.
function switches_stacks
  .cfi_startproc
  .cfi_signal_frame
  expect "rsp+8 interrupted"
  ret
  .cfi_endproc

  .section .note.GNU-stack, "", @progbits
