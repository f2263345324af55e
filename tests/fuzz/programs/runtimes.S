# The least that passes for CPython 3.14, Node.js 24 or HotSpot, so that a seed stays small.
.macro export name, type=@object
  .globl \name
  .type \name, \type
\name:
.endm

.macro constant name, value
  export \name
  .quad \value
.endm

  .text
  export _PyEval_EvalFrameDefault, @function
  .cfi_startproc
  {disp32} jz cold
  {disp32} jnz cold + 1
  {disp32} js cold + 2
  {disp32} jmp cold + 3
  .cfi_endproc
  .size _PyEval_EvalFrameDefault, . - _PyEval_EvalFrameDefault
cold:
  .cfi_startproc
  .fill 4, 1, 0x90
  ret
  .cfi_endproc

  .data
#if defined(PYTHON)
  constant PyEval_EvalFrameEx, 0
  constant Py_GetVersion, 0
  constant Py_Version, 0x030e00f0
  export _PyRuntime
  .ascii "xdebugpy"
  .rept 94
  .quad . - _PyRuntime
  .endr
#elif defined(NODE)
  constant v8dbg_HeapObjectTag, 1
  constant v8dbg_TaggedSize, 8
  constant _ZN2v88internal7Version6major_E, 13
  constant _ZN2v88internal7Version6minor_E, 6
  .irp type, BytecodeArray__BYTECODE_ARRAY, SharedFunctionInfo__SHARED_FUNCTION_INFO, \
       Script__SCRIPT, ScopeInfo__SCOPE_INFO, Code__CODE, InstructionStream__INSTRUCTION_STREAM, \
       ByteArray__BYTE_ARRAY
  constant v8dbg_type_\type\()_TYPE, 200
  .endr
#else
  .irp name, Structs, StructEntryArrayStride, StructEntryTypeNameOffset, \
       StructEntryFieldNameOffset, StructEntryIsStaticOffset, StructEntryOffsetOffset, \
       StructEntryAddressOffset, Types, TypeEntryArrayStride, TypeEntryTypeNameOffset, \
       TypeEntrySizeOffset
  constant gHotSpotVM\name, 8
  .endr
#endif
